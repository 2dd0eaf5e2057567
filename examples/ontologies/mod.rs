//! The options of every example that aligns two ontologies.
#![allow(dead_code, reason = "each example uses a part")]

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use kelm_bert::Bert;
use onto_align::{
    Alignment, Corpus, DefaultMatcher, MatchOptions, Ontology, ReadOptions, SubsumptionFinder,
    Template, Tuning,
};

use crate::cli::{self, Result};
use crate::model::ModelArgs;

/// Two ontologies and how to match them; add with `#[command(flatten)]`.
#[derive(Args)]
#[command(mut_arg("model", |model| model.default_value(onto_align::DEFAULT_EMBEDDER)))]
pub struct OntologyArgs {
    /// An ontology: RDF/XML, Turtle, N-Triples, OWL/XML, functional syntax, OBO, OBO Graphs JSON or CSV
    pub source: PathBuf,
    /// The ontology to align it with
    pub target: PathBuf,
    /// Take names from this property alone; may be repeated
    #[arg(long, value_name = "IRI_OR_NAME", help_heading = "Reading")]
    label_property: Vec<String>,
    /// A local copy of an imported ontology; may be repeated
    #[arg(long, value_name = "FILE", help_heading = "Reading")]
    import: Vec<PathBuf>,
    /// A third ontology whose synonyms and cross-references may help; may be repeated
    #[arg(long, value_name = "FILE", help_heading = "Matching")]
    background: Vec<PathBuf>,
    /// Match only what is under this class of the source; may be repeated
    #[arg(long, value_name = "CLASS", help_heading = "Matching")]
    source_branch: Vec<String>,
    /// The same for the target
    #[arg(long, value_name = "CLASS", help_heading = "Matching")]
    target_branch: Vec<String>,
    /// The least confidence of a mapping [default: 0.4, or 0.9995 for BERTMap]
    #[arg(long, value_name = "P", help_heading = "Matching")]
    pub threshold: Option<f32>,
    /// Let several sources have one target
    #[arg(long, help_heading = "Matching")]
    many_to_one: bool,
    /// Keep mappings that make a class unsatisfiable
    #[arg(long, help_heading = "Matching")]
    no_repair: bool,
    /// Do not count cross-references as evidence
    #[arg(long, help_heading = "Matching")]
    no_cross_references: bool,
    /// Match without a model
    #[arg(long, help_heading = "Matching")]
    no_model: bool,
    /// Train BERTSubs on this template for the subsumptions: isolated, path or traversal
    #[arg(long, value_name = "TEMPLATE", num_args = 0..=1, require_equals = true, default_missing_value = "isolated", help_heading = "Training")]
    pub bertsubs: Option<Template>,
    /// The checkpoint to fine-tune [default: that of --model]
    #[arg(long, value_name = "NAME_OR_FOLDER", help_heading = "Training")]
    tune_model: Option<String>,
    /// Where to save fine-tuned checkpoints, each in a folder of its own [default: beside the output]
    #[arg(long, value_name = "DIR", help_heading = "Training")]
    checkpoints: Option<PathBuf>,
    /// The most training pairs to sample
    #[arg(long, value_name = "N", default_value_t = Tuning::default().max_pairs, help_heading = "Training")]
    max_pairs: usize,
    /// Times to go through them; 0 leaves the classifier untrained
    #[arg(long, value_name = "N", default_value_t = Tuning::default().epochs, help_heading = "Training")]
    epochs: usize,
    /// The peak learning rate
    #[arg(long, default_value_t = Tuning::default().rate, help_heading = "Training")]
    rate: f64,
    #[command(flatten, next_help_heading = "Options")]
    model: ModelArgs,
    #[command(flatten)]
    pub shared: cli::Shared,
}

/// What was read.
pub struct Inputs {
    pub source: Ontology,
    pub target: Ontology,
    pub backgrounds: Vec<Arc<Ontology>>,
}

impl OntologyArgs {
    pub fn read(&self) -> Result<Inputs> {
        let options = ReadOptions {
            label_properties: self.label_property.clone(),
            imports: self.import.clone(),
        };
        let read = |path| Ontology::read_with(path, &options);
        let (source, target) = rayon::join(|| read(&self.source), || read(&self.target));
        let backgrounds = self
            .background
            .iter()
            .map(|path| Ok(Arc::new(Ontology::read(path)?)));
        let inputs = Inputs {
            source: source?,
            target: target?,
            backgrounds: backgrounds.collect::<Result<_>>()?,
        };
        for ontology in inputs.all() {
            let (name, classes) = (cli::one_line(ontology.name()), ontology.classes().count());
            let obsolete = ontology
                .entities()
                .filter(|(_, entity)| entity.is_obsolete)
                .count();
            eprintln!(
                "{name}: {classes} classes, {} properties, {obsolete} obsolete terms",
                ontology.len() - classes - obsolete
            );
            for import in ontology.unresolved_imports() {
                eprintln!(
                    "{name} imports {}, which was not fetched; give a copy with --import",
                    cli::one_line(import)
                );
            }
        }
        Ok(inputs)
    }

    pub fn options(&self) -> MatchOptions {
        MatchOptions {
            threshold: self.threshold.unwrap_or(MatchOptions::default().threshold),
            many_to_one: self.many_to_one,
            repair: !self.no_repair,
            cross_references: !self.no_cross_references,
            source_branches: self.source_branch.clone(),
            target_branches: self.target_branch.clone(),
        }
    }

    pub fn matcher(&self, inputs: &Inputs) -> Result<DefaultMatcher> {
        let mut matcher = DefaultMatcher::new(self.options())?.with_progress(cli::progress());
        for background in &inputs.backgrounds {
            matcher = matcher.with_background(background.clone());
        }
        Ok(if self.no_model {
            matcher
        } else {
            matcher.with_embedder(self.model.load()?)
        })
    }

    pub fn tuning(&self) -> Result<Tuning> {
        Ok(Tuning {
            model: self
                .tune_model
                .clone()
                .unwrap_or_else(|| self.model.model.clone()),
            options: self.model.options()?,
            max_pairs: self.max_pairs,
            epochs: self.epochs,
            rate: self.rate,
            seed: self.shared.seed,
        })
    }

    /// Trains in a folder that is named after the corpus, so that the same command resumes.
    pub fn train(&self, name: &str, corpus: &Corpus, beside: &Path) -> Result<Bert> {
        let parent = self
            .checkpoints
            .as_deref()
            .or(beside.parent())
            .unwrap_or(beside);
        let folder = parent.join(format!("{name}-{}", corpus.fingerprint()));
        eprintln!(
            "fine-tuning on {} pairs; the checkpoint goes to {}",
            corpus.pairs.len(),
            folder.display()
        );
        Ok(corpus.train(folder, &cli::progress())?)
    }

    /// The finder of subsumptions, with BERTSubs if that was asked for.
    pub fn finder(
        &self,
        matcher: &DefaultMatcher,
        inputs: &Inputs,
        known: &Alignment,
        beside: &Path,
    ) -> Result<SubsumptionFinder> {
        let finder = SubsumptionFinder::new(matcher);
        let Some(template) = self.bertsubs else {
            return Ok(finder);
        };
        let corpus = Corpus::subsumptions(
            &inputs.source,
            &inputs.target,
            known,
            template,
            &self.tuning()?,
        )?;
        Ok(finder.with_classifier(self.train("bertsubs", &corpus, beside)?, template))
    }
}

impl Inputs {
    pub fn all(&self) -> Vec<&Ontology> {
        let backgrounds = self.backgrounds.iter().map(|ontology| &**ontology);
        [&self.source, &self.target]
            .into_iter()
            .chain(backgrounds)
            .collect()
    }
}
