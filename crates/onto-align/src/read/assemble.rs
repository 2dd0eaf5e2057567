//! From statements to the model.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ReadOptions;
use super::statements::{Node, Statements, Value};
use super::vocabulary::{self, Role, Term};
use crate::ontology::may_be_english;
use crate::{Entity, EntityId, Error, Kind, Name, Ontology, Result, Scope, iri};

struct Assembly<'a> {
    statements: &'a Statements,
    roles: FxHashMap<Node, Role>,
    ids: FxHashMap<Node, EntityId>,
    entities: Vec<Entity>,
    disjoint: Vec<Vec<EntityId>>,
}

pub(super) fn assemble(
    path: &Path,
    statements: &Statements,
    options: &ReadOptions,
    unresolved_imports: Vec<String>,
) -> Result<Ontology> {
    let mut found: Vec<(&str, Node, Kind)> = kinds(statements)
        .into_iter()
        .filter_map(|(node, kind)| Some((statements.iri(node)?, node, kind)))
        .filter(|(iri, ..)| !vocabulary::is_built_in(iri))
        .collect();
    found.sort_unstable();
    let blank = |&(iri, _, kind): &(&str, Node, Kind)| Entity {
        iri: iri.to_owned(),
        kind,
        ..Entity::default()
    };
    let numbered = found.iter().enumerate();
    let mut assembly = Assembly {
        statements,
        roles: roles(path, statements, &options.label_properties)?,
        ids: numbered
            .map(|(at, row)| (row.1, EntityId::at(at)))
            .collect(),
        entities: found.iter().map(blank).collect(),
        disjoint: Vec::new(),
    };
    for node in statements.nodes() {
        if let Some(&id) = assembly.ids.get(&node) {
            assembly.describe(id, node);
            assembly.connect(id, node);
        } else if statements
            .objects(node, Term::Type)
            .any(|kind| kind == Term::AllDisjointClasses.into())
        {
            let members = assembly.named(statements.items(node, Term::Members));
            assembly.disjoint.push(members);
        }
    }
    let Assembly {
        mut entities,
        mut disjoint,
        ..
    } = assembly;
    for (index, entity) in entities.iter_mut().enumerate() {
        for links in [
            &mut entity.parents,
            &mut entity.wholes,
            &mut entity.equivalents,
            &mut entity.domain,
            &mut entity.range,
        ] {
            links.retain(|id| id.index() != index);
            sort_out(links);
        }
    }
    disjoint.iter_mut().for_each(sort_out);
    disjoint.retain(|set| set.len() > 1);
    sort_out(&mut disjoint);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Ok(Ontology::new(
        name.into_owned(),
        statements.own_iris.first().cloned(),
        entities,
        disjoint,
        unresolved_imports,
    ))
}

fn sort_out<T: Ord>(items: &mut Vec<T>) {
    items.sort_unstable();
    items.dedup();
}

/// The entities: those that are declared, and those that an axiom shows to be classes.
fn kinds(statements: &Statements) -> FxHashMap<Node, Kind> {
    let mut kinds = FxHashMap::default();
    let mut implied = Vec::new();
    for node in statements.nodes() {
        let is = |term: Term| {
            statements
                .objects(node, Term::Type)
                .any(|kind| kind == term.into())
        };
        for (predicate, value) in statements.about(node) {
            let Value::Node(object) = *value else {
                continue;
            };
            match Term::of(*predicate) {
                Some(Term::Type) => {
                    let kind = match Term::of(object) {
                        Some(
                            Term::Class | Term::RdfsClass | Term::Concept | Term::DeprecatedClass,
                        ) => Kind::Class,
                        Some(Term::DatatypeProperty) => Kind::DataProperty,
                        Some(Term::ObjectProperty) => Kind::ObjectProperty,
                        Some(
                            Term::RdfProperty
                            | Term::FunctionalProperty
                            | Term::InverseFunctionalProperty
                            | Term::SymmetricProperty
                            | Term::TransitiveProperty,
                        ) if !is(Term::AnnotationProperty) => {
                            implied.push((node, Kind::ObjectProperty));
                            continue;
                        }
                        _ => continue,
                    };
                    kinds
                        .entry(node)
                        .and_modify(|known| *known = kind.min(*known))
                        .or_insert(kind);
                }
                Some(Term::SubClassOf | Term::Broader | Term::Narrower | Term::DisjointWith) => {
                    implied.extend([(node, Kind::Class), (object, Kind::Class)]);
                }
                _ => {}
            }
        }
    }
    for (node, kind) in implied {
        kinds.entry(node).or_insert(kind);
    }
    kinds
}

fn roles(path: &Path, statements: &Statements, chosen: &[String]) -> Result<FxHashMap<Node, Role>> {
    let mut properties = FxHashSet::default();
    for node in statements.nodes() {
        properties.extend(
            statements
                .about(node)
                .iter()
                .map(|(predicate, _)| *predicate),
        );
        properties.extend(statements.objects(node, Term::OnProperty));
    }
    let is_chosen = |choice: &String, &property: &Node| {
        let iri = statements.iri(property);
        iri.is_some_and(|iri| vocabulary::is_chosen(choice.trim(), iri))
    };
    let is_unused = |choice: &&String| !properties.iter().any(|node| is_chosen(choice, node));
    if !chosen.is_empty() && chosen.iter().all(|choice| is_unused(&choice)) {
        let reason = format!(
            "uses none of the label properties {}; check their spelling",
            chosen.join(", ")
        );
        return Err(Error::unusable(path, reason));
    }
    let role = |property: &Node| {
        let is_name = chosen.iter().any(|choice| is_chosen(choice, property));
        match vocabulary::role(statements, *property) {
            Some(Role::Name(_)) if !is_name && !chosen.is_empty() => None,
            usual @ Some(Role::Name(_)) => usual,
            _ if is_name => Some(Role::Name(Scope::Label)),
            usual => usual,
        }
    };
    Ok(properties
        .iter()
        .filter_map(|property| Some((*property, role(property)?)))
        .collect())
}

impl Assembly<'_> {
    fn named(&self, nodes: impl IntoIterator<Item = Node>) -> Vec<EntityId> {
        let found = nodes.into_iter().filter_map(|node| self.ids.get(&node));
        found.copied().collect()
    }

    /// The operands of nested intersections or unions, or else the expression itself.
    fn operands(&self, expression: Node, operator: Term) -> Vec<Node> {
        if self.statements.iri(expression).is_some() {
            return vec![expression];
        }
        let (mut open, mut seen, mut found) = (vec![expression], FxHashSet::default(), Vec::new());
        while let Some(node) = open.pop() {
            match self.statements.iri(node) {
                None if !seen.insert(node) => {}
                None => {
                    open.extend(self.statements.items(node, operator));
                    found.push(node);
                }
                Some(_) => found.push(node),
            }
        }
        found
    }

    fn describe(&mut self, id: EntityId, node: Node) {
        let (statements, entity) = (self.statements, &mut self.entities[id.index()]);
        let mut notes = Vec::new();
        for (predicate, value) in statements.about(node) {
            let Some(&role) = self.roles.get(predicate) else {
                continue;
            };
            let texts: Vec<(&str, Option<&str>)> = match value {
                Value::Text { text, language } => vec![(text, language.as_deref())],
                // The older OBO mapping and SKOS-XL keep the text on a node of its own.
                &Value::Node(holder) => match (role, statements.iri(holder)) {
                    (Role::CrossReference, Some(iri))
                        if statements.texts(holder, Term::Label).next().is_none()
                            || self.ids.contains_key(&holder) =>
                    {
                        vec![(iri, None)]
                    }
                    _ => statements
                        .texts(holder, Term::Label)
                        .chain(statements.texts(holder, Term::LiteralForm))
                        .collect(),
                },
            };
            for (text, language) in texts {
                let text = text.trim();
                let is_true = text.eq_ignore_ascii_case("true") || text == "1";
                match role {
                    _ if text.is_empty() => {}
                    Role::Name(scope) => entity.names.push(Name {
                        scope,
                        language: language.map(str::to_owned),
                        text: text.to_owned(),
                    }),
                    Role::Definition | Role::Comment => {
                        notes.push((role == Role::Comment, !may_be_english(language), text));
                    }
                    Role::CrossReference => entity.cross_references.push(text.to_owned()),
                    Role::Deprecation => entity.is_obsolete |= is_true,
                    Role::UseInAlignment => entity.is_context_only |= !is_true,
                    Role::PartOf => {}
                }
            }
        }
        sort_out(&mut notes);
        let best = notes.iter().take_while(|note| note.0 == notes[0].0);
        entity.definitions = best.map(|note| note.2.to_owned()).collect();
        sort_out(&mut entity.cross_references);

        let fragment = iri::fragment(&entity.iri);
        // `c_4f2a9` beside a German label is a code, and `Pizza` beside a Portuguese one is a name.
        let is_code = fragment.contains(|c: char| c.is_ascii_digit());
        if !entity
            .labels()
            .any(|label| is_code || label.may_be_english())
        {
            entity.names.push(Name {
                scope: Scope::Iri,
                language: None,
                text: fragment.into_owned(),
            });
        }
        sort_out(&mut entity.names);
        entity
            .names
            .sort_by_key(|name| (name.scope > Scope::Iri, !name.may_be_english()));
    }

    fn connect(&mut self, id: EntityId, node: Node) {
        let statements = self.statements;
        for (predicate, value) in statements.about(node) {
            let Value::Node(object) = *value else {
                continue;
            };
            let alternatives = || self.named(self.operands(object, Term::UnionOf));
            match Term::of(*predicate) {
                Some(Term::Type) => {
                    self.entities[id.index()].is_obsolete |= matches!(
                        Term::of(object),
                        Some(Term::DeprecatedClass | Term::DeprecatedProperty)
                    );
                }
                Some(Term::SubClassOf | Term::SubPropertyOf | Term::Broader) => {
                    self.put_under(id, object);
                }
                Some(Term::Narrower) => self.put_over(id, alternatives()),
                Some(Term::EquivalentClass | Term::EquivalentProperty) => {
                    match self.ids.get(&object) {
                        Some(&other) => {
                            self.entities[id.index()].equivalents.push(other);
                            self.entities[other.index()].equivalents.push(id);
                        }
                        None => {
                            self.put_over(id, alternatives());
                            self.put_under(id, object);
                        }
                    }
                }
                Some(Term::DisjointWith) => {
                    let pairs = alternatives().into_iter().map(|other| vec![id, other]);
                    self.disjoint.extend(pairs);
                }
                Some(Term::Domain) => {
                    let classes = alternatives();
                    self.entities[id.index()].domain.extend(classes);
                }
                Some(Term::Range) => {
                    let classes = alternatives();
                    self.entities[id.index()].range.extend(classes);
                }
                _ if self.roles.get(predicate) == Some(&Role::PartOf) => {
                    let wholes = alternatives();
                    self.entities[id.index()].wholes.extend(wholes);
                }
                _ => {}
            }
        }
        // OWL 1 files define a class by putting the operator on the class itself.
        for operand in statements.items(node, Term::IntersectionOf) {
            self.put_under(id, operand);
        }
        let parts = self.named(statements.items(node, Term::DisjointUnionOf));
        self.put_over(id, self.named(statements.items(node, Term::UnionOf)));
        self.put_over(id, parts.clone());
        if !parts.is_empty() {
            self.disjoint.push(parts);
        }
    }

    fn put_over(&mut self, id: EntityId, children: Vec<EntityId>) {
        for child in children {
            self.entities[child.index()].parents.push(id);
        }
    }

    /// Records what follows from `id` being a subclass of an expression.
    fn put_under(&mut self, id: EntityId, expression: Node) {
        let statements = self.statements;
        for operand in self.operands(expression, Term::IntersectionOf) {
            if statements.iri(operand).is_some() {
                let entity = &mut self.entities[id.index()];
                entity.parents.extend(self.ids.get(&operand));
                entity.is_obsolete |= operand == Term::ObsoleteClass.into();
                continue;
            }
            let is_part_of = |property| self.roles.get(&property) == Some(&Role::PartOf);
            if statements
                .objects(operand, Term::OnProperty)
                .any(is_part_of)
            {
                let wholes = self.named(statements.objects(operand, Term::SomeValuesFrom));
                self.entities[id.index()].wholes.extend(wholes);
            }
            for other in self.named(statements.objects(operand, Term::ComplementOf)) {
                self.disjoint.push(vec![id, other]);
            }
        }
    }
}
