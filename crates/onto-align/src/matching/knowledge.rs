//! All that is worked out about two ontologies' words before any pair of entities is judged.

use kelm_io::Progress;
use kelm_lm::Embedder;
use kelm_lm::ndarray::Array2;
use rayon::prelude::*;

use super::lexicon::{Lexicon, Phrase, WordId};
use super::likeness::Likeness;
use super::thesaurus::Thesaurus;
use super::vectors;
use crate::ontology::reach;
use crate::{EntityId, Result};

/// The ancestors whose words a name need not repeat.
const CONTEXT_ENTITIES: usize = 8;

pub(crate) struct Knowledge<'a> {
    pub lexicon: Lexicon<'a>,
    pub thesaurus: Thesaurus,
    pub likeness: Likeness,
    /// A row for each word, if there is a model.
    pub word_vectors: Option<Array2<f32>>,
    /// For each side and entity, the sorted words of its names and of its nearest ancestors' labels.
    pub contexts: [Vec<Vec<WordId>>; 2],
}

impl<'a> Knowledge<'a> {
    /// `same` pairs entities whose names can be pooled, and `further` holds the names of other things.
    pub fn new(
        lexicon: Lexicon<'a>,
        same: &[(EntityId, EntityId)],
        further: &[Vec<Phrase>],
        embedder: Option<&dyn Embedder>,
        progress: &Progress,
    ) -> Result<Self> {
        let mut thesaurus = Thesaurus::new(&lexicon);
        let mut is_pooled = lexicon
            .ontologies
            .map(|ontology| vec![false; ontology.len()]);
        for &(source, target) in same {
            thesaurus.learn(lexicon.of(0, source).iter().chain(lexicon.of(1, target)));
            (is_pooled[0][source.index()], is_pooled[1][target.index()]) = (true, true);
        }
        let own = lexicon
            .phrases
            .iter()
            .flatten()
            .zip(is_pooled.iter().flatten());
        for phrases in own
            .filter(|(_, is_pooled)| !**is_pooled)
            .map(|(phrases, _)| phrases)
            .chain(further)
        {
            thesaurus.learn(phrases.iter());
        }
        thesaurus.learn_analogies(&lexicon, &is_pooled);
        let word_vectors = embedder
            .map(|model| embed_words(&lexicon, model, progress))
            .transpose()?;
        Ok(Self {
            likeness: Likeness::new(&lexicon, &thesaurus, word_vectors.as_ref()),
            contexts: [0, 1].map(|side| contexts(&lexicon, side)),
            lexicon,
            thesaurus,
            word_vectors,
        })
    }

    /// A unit vector for each name from those of its words, which costs no pass through the model.
    /// A missing name gets zeros.
    pub fn compose<'p>(
        &self,
        phrases: impl ExactSizeIterator<Item = Option<&'p Phrase>>,
    ) -> Option<Array2<f32>> {
        let words = self.word_vectors.as_ref()?;
        let mut composed = Array2::zeros((phrases.len(), words.ncols()));
        for (mut row, phrase) in composed.rows_mut().into_iter().zip(phrases) {
            for &word in phrase.iter().flat_map(|phrase| &phrase.words) {
                row.scaled_add(self.lexicon[word].weight, &words.row(word as usize));
            }
        }
        vectors::normalise(&mut composed);
        Some(composed)
    }
}

/// Ontologies have far fewer words than names, which keeps this quick. Other rows stay zero.
fn embed_words(
    lexicon: &Lexicon<'_>,
    model: &dyn Embedder,
    progress: &Progress,
) -> Result<Array2<f32>> {
    let used = || {
        lexicon
            .words
            .iter()
            .enumerate()
            .filter(|(_, word)| word.is_on_side != [false; 2])
    };
    let texts: Vec<&str> = used()
        .map(|(_, word)| &word.spelling[..word.spelling.floor_char_boundary(200)])
        .collect();
    let found = vectors::embed(model, &texts, "embedding words", progress)?;
    let mut all = Array2::zeros((lexicon.words.len(), found.ncols()));
    for ((word, _), row) in used().zip(found.rows()) {
        all.row_mut(word).assign(&row);
    }
    Ok(all)
}

fn contexts(lexicon: &Lexicon<'_>, side: usize) -> Vec<Vec<WordId>> {
    let ontology = lexicon.ontologies[side];
    let context = |index| {
        let id = EntityId::at(index);
        let near = reach(id, |id| ontology[id].above()).take_while(|(_, distance)| *distance <= 2);
        let ends = ontology[id]
            .domain
            .iter()
            .chain(&ontology[id].range)
            .copied();
        let around = near.map(|(id, _)| id).chain(ends).take(CONTEXT_ENTITIES);
        let names = around
            .filter_map(|id| lexicon.of(side, id).first())
            .chain(lexicon.of(side, id));
        let mut words: Vec<WordId> = names.flat_map(|name| name.words.iter().copied()).collect();
        words.sort_unstable();
        words.dedup();
        words
    };
    (0..ontology.len()).into_par_iter().map(context).collect()
}
