//! The label sets of the English model.

use std::fmt;

macro_rules! label_set {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal $meaning:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $(#[doc = $meaning] $variant,)*
        }

        impl $name {
            /// Every label of the set.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The label as spaCy spells it.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            /// The label that spaCy spells `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

label_set! {
    /// A fine part of speech, from the Penn Treebank set as OntoNotes extends it.
    Tag {
        Currency "$" "Currency sign.",
        CloseQuote "''" "Closing quotation mark.",
        Comma "," "Comma.",
        OpenBracket "-LRB-" "Opening bracket.",
        CloseBracket "-RRB-" "Closing bracket.",
        Period "." "Mark that ends a sentence.",
        Colon ":" "Colon, semicolon or dash.",
        ADD "ADD" "Web or e-mail address.",
        AFX "AFX" "Affix standing alone.",
        CC "CC" "Coordinating conjunction.",
        CD "CD" "Cardinal number.",
        DT "DT" "Determiner.",
        EX "EX" "Existential *there*.",
        FW "FW" "Foreign word.",
        HYPH "HYPH" "Hyphen.",
        IN "IN" "Preposition or subordinating conjunction.",
        JJ "JJ" "Adjective.",
        JJR "JJR" "Comparative adjective.",
        JJS "JJS" "Superlative adjective.",
        LS "LS" "List marker.",
        MD "MD" "Modal verb.",
        NFP "NFP" "Decorative punctuation.",
        NN "NN" "Singular or mass noun.",
        NNP "NNP" "Singular proper noun.",
        NNPS "NNPS" "Plural proper noun.",
        NNS "NNS" "Plural noun.",
        PDT "PDT" "Predeterminer: *all* the moons.",
        POS "POS" "Possessive ending.",
        PRP "PRP" "Personal pronoun.",
        PRPS "PRP$" "Possessive pronoun, `PRP$`.",
        RB "RB" "Adverb.",
        RBR "RBR" "Comparative adverb.",
        RBS "RBS" "Superlative adverb.",
        RP "RP" "Particle of a phrasal verb.",
        SYM "SYM" "Symbol.",
        TO "TO" "*To* before an infinitive.",
        UH "UH" "Interjection.",
        VB "VB" "Verb, base form.",
        VBD "VBD" "Verb, past tense.",
        VBG "VBG" "Verb, *-ing* form.",
        VBN "VBN" "Verb, past participle.",
        VBP "VBP" "Verb, present tense, not third person singular.",
        VBZ "VBZ" "Verb, present tense, third person singular.",
        WDT "WDT" "*Which* and its kind.",
        WP "WP" "*Who* and its kind.",
        WPS "WP$" "*Whose*, `WP$`.",
        WRB "WRB" "*Where* and its kind.",
        XX "XX" "Unknown.",
        Space "_SP" "Whitespace.",
        OpenQuote "``" "Opening quotation mark.",
    }
}

label_set! {
    /// A coarse part of speech, from the Universal Dependencies set.
    Pos {
        Adj "ADJ" "Adjective.",
        Adp "ADP" "Preposition or particle of a phrasal verb.",
        Adv "ADV" "Adverb.",
        Aux "AUX" "Auxiliary verb or copula.",
        Cconj "CCONJ" "Coordinating conjunction.",
        Det "DET" "Determiner.",
        Intj "INTJ" "Interjection.",
        Noun "NOUN" "Common noun.",
        Num "NUM" "Number.",
        Part "PART" "Particle: *not*, *to*, *'s*.",
        Pron "PRON" "Pronoun.",
        Propn "PROPN" "Proper noun.",
        Punct "PUNCT" "Punctuation.",
        Sconj "SCONJ" "Subordinating conjunction.",
        Sym "SYM" "Symbol.",
        Verb "VERB" "Verb.",
        X "X" "Anything else.",
        Space "SPACE" "Whitespace.",
    }
}

label_set! {
    /// How a token depends on its head, in ClearNLP's scheme: a copula heads its clause and a
    /// preposition heads its object.
    Dep {
        Root "ROOT" "Head of a sentence, unless that is whitespace.",
        Acl "acl" "Clause that modifies a noun: a moon *found* in 1877.",
        Acomp "acomp" "Adjective that completes a verb: is *red*.",
        Advcl "advcl" "Adverbial clause.",
        Advmod "advmod" "Adverb.",
        Agent "agent" "The *by* of a passive.",
        Amod "amod" "Adjective that modifies a noun.",
        Appos "appos" "Apposition: Titan, a *moon*.",
        Attr "attr" "Noun that completes a copula: is a *planet*.",
        Aux "aux" "Auxiliary verb.",
        Auxpass "auxpass" "Auxiliary of a passive.",
        Case "case" "Possessive ending.",
        Cc "cc" "Coordinating conjunction.",
        Ccomp "ccomp" "Complement clause with its own subject.",
        Compound "compound" "Earlier part of a compound noun.",
        Conj "conj" "Later member of a coordination.",
        Csubj "csubj" "Clause as subject.",
        Csubjpass "csubjpass" "Clause as subject of a passive.",
        Dative "dative" "Indirect object.",
        Dep "dep" "Unclassified; also all whitespace.",
        Det "det" "Determiner.",
        Dobj "dobj" "Direct object.",
        Expl "expl" "Existential *there*.",
        Intj "intj" "Interjection.",
        Mark "mark" "Word that opens a subordinate clause.",
        Meta "meta" "Inserted code or label.",
        Neg "neg" "Negation.",
        Nmod "nmod" "Other modifier of a noun.",
        Npadvmod "npadvmod" "Noun phrase used as an adverb.",
        Nsubj "nsubj" "Subject.",
        Nsubjpass "nsubjpass" "Subject of a passive.",
        Nummod "nummod" "Number that modifies a noun.",
        Oprd "oprd" "Predicate of an object: named it *Ceres*.",
        Parataxis "parataxis" "Clause set beside another.",
        Pcomp "pcomp" "Clause that completes a preposition.",
        Pobj "pobj" "Object of a preposition.",
        Poss "poss" "Possessor.",
        Preconj "preconj" "*Both*, *either* or *neither* before a coordination.",
        Predet "predet" "Predeterminer.",
        Prep "prep" "Preposition.",
        Prt "prt" "Particle of a phrasal verb.",
        Punct "punct" "Punctuation.",
        Quantmod "quantmod" "Modifier of a number.",
        Relcl "relcl" "Relative clause.",
        Xcomp "xcomp" "Complement clause without its own subject.",
    }
}

label_set! {
    /// The kind of a named entity, from OntoNotes 5.
    EntityKind {
        Cardinal "CARDINAL" "A number of no other kind.",
        Date "DATE" "A date or a period.",
        Event "EVENT" "A named event.",
        Fac "FAC" "A building, road or other facility.",
        Gpe "GPE" "A country, state or city.",
        Language "LANGUAGE" "A language.",
        Law "LAW" "A named law or treaty.",
        Loc "LOC" "Any other place.",
        Money "MONEY" "A sum of money.",
        Norp "NORP" "A national, religious or political group.",
        Ordinal "ORDINAL" "*First*, *second* and so on.",
        Org "ORG" "An organisation.",
        Percent "PERCENT" "A percentage.",
        Person "PERSON" "A person.",
        Product "PRODUCT" "A made thing.",
        Quantity "QUANTITY" "A measurement.",
        Time "TIME" "A time shorter than a day.",
        WorkOfArt "WORK_OF_ART" "The title of a work.",
    }
}
