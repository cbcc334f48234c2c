//! All that is known of one type: its line of the generated table, merged with its entries.

use std::sync::{LazyLock, OnceLock};

use super::effect::Rule;
use super::services::{Fact, Predicate, entries};
use super::{Attribute, CDK_METADATA, Impact, is_custom};
use crate::value::Value;

/// [`Fact`] explains the fields that it sets, and `resources.txt` the others.
#[derive(Default)]
pub struct TypeInfo {
    /// Whether its updates can be predicted: not so for modules and `AWS::Serverless::*`.
    pub is_known: bool,
    pub is_taggable: bool,
    /// The parts that grant permissions or open the network.
    pub scrutinies: Vec<Scrutiny>,

    holds_data: Option<Predicate>,
    contents: Option<(&'static str, &'static str)>,
    pub can_snapshot: bool,
    snapshot_by_default: Option<Predicate>,
    /// Whether a custom resource can empty it.
    pub is_emptiable: bool,

    /// The property that holds a custom physical name, if names must be unique.
    pub name_property: Option<&'static str>,
    pub(super) name_scope: &'static [&'static str],
    id_is_name: bool,
    name_separator: Option<char>,
    pub(super) family: Option<&'static str>,
    pub known_outside_by: Option<&'static str>,

    /// How `Ref` behaves.
    pub reference: Attribute,
    pub ref_repeats_arn: Option<&'static str>,
    pub(super) attributes: Vec<(&'static str, Attribute)>,
    pub(super) echoes: Vec<&'static str>,

    pub(super) replacing: Vec<&'static str>,
    pub(super) conditional: Vec<&'static str>,
    pub(super) rules: Vec<(&'static str, Rule)>,
    /// Each property that cannot change, with its value when it is left out.
    pub set_once: Vec<(&'static str, Option<&'static str>)>,
    /// Whether a replacement is the ordinary way to update it.
    pub is_routine: bool,
    pub is_interchangeable: bool,

    harmless_delete: Option<Predicate>,
    spares_data: Option<Predicate>,
    /// What its delete handler does, to follow "will run, and".
    pub delete_handler: Option<&'static str>,
    pub delete_loses_data: bool,
    pub empties: Option<&'static Emptier>,
    pub writes_no_ssm: bool,

    free_form: Vec<(&'static str, bool)>,
}

/// Something that cdk reviews for permissions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scrutiny {
    /// `None` for the resource as a whole.
    pub property: Option<&'static str>,
    /// cdk's scrutiny type, such as `InlineResourcePolicy`.
    pub kind: &'static str,
}

/// A custom resource that empties a store so that the store can be deleted.
pub struct Emptier {
    pub store_type: &'static str,
    /// The custom resource's property that names the store.
    pub store_property: &'static str,
    /// One of the things in the store, such as `object`.
    pub contents: &'static str,
    /// Handlers since this tag was introduced spare a store that no longer has it.
    pub tag: &'static str,
}

impl TypeInfo {
    /// Whether a resource with these properties holds something that no template can bring back.
    pub fn holds_data(&self, properties: &Value) -> bool {
        self.holds_data.is_some_and(|holds| holds(properties))
    }

    /// What to call the resource and its data: `("queue", "messages")`.
    pub fn contents(&self) -> (&'static str, &'static str) {
        self.contents.unwrap_or(("resource", "data"))
    }

    pub fn default_deletion_policy(&self, properties: &Value) -> &'static str {
        if self.snapshot_by_default.is_some_and(|it| it(properties)) {
            "Snapshot"
        } else {
            "Delete"
        }
    }

    /// The resource's name, for a type whose physical id shows it.
    pub fn name_in<'a>(&self, physical_id: &'a str) -> Option<&'a str> {
        match self.name_separator {
            Some(separator) => physical_id.rsplit(separator).next(),
            None => self.id_is_name.then_some(physical_id),
        }
    }

    /// Whether a custom resource's delete handler is known to do no harm.
    pub fn has_harmless_delete(&self, properties: &Value) -> bool {
        self.harmless_delete.is_some_and(|is_harmless| is_harmless(properties))
    }

    /// Whether a custom resource's delete handler is told to leave its data in place.
    pub fn spares_data(&self, properties: &Value) -> bool {
        self.spares_data.is_some_and(|spares| spares(properties))
    }

    /// Whether what stands under `key` is free-form text, if this type has a say in it.
    pub fn is_free_form(&self, key: &str) -> Option<bool> {
        self.free_form.iter().find(|(it, _)| *it == key).map(|(_, is_free_form)| *is_free_form)
    }

    fn new(name: &str, line: Option<&'static str>) -> Self {
        let is_known = line.is_some() || is_custom(name) || name == CDK_METADATA;
        let mut info = Self { is_known, ..Self::default() };
        line.unwrap_or_default().split(' ').for_each(|word| info.read(word));

        let covers = |it: &str| it.strip_suffix('*').map_or(it == name, |it| name.starts_with(it));
        let mut matching: Vec<_> = entries().filter(|(it, _)| covers(it)).collect();
        matching.sort_by_key(|(it, _)| it.strip_suffix('*').map_or(usize::MAX, str::len));
        matching.iter().flat_map(|(_, facts)| *facts).for_each(|fact| info.apply(*fact));

        let mut facts = entries().flat_map(|(_, facts)| *facts);
        info.is_emptiable =
            facts.any(|it| matches!(it, Fact::Empties(by) if by.store_type == name));
        info
    }

    /// Takes in one word of the generated table.
    fn read(&mut self, word: &'static str) {
        match word.split_once('=').unwrap_or((word, "")) {
            ("stateful", _) => self.apply(Fact::HoldsData),
            ("taggable", _) => self.is_taggable = true,
            ("name", property) => self.name_property = Some(property),
            ("echo", property) => self.echoes.push(property),
            ("review", review) => self.scrutinies.push(match review.split_once(':') {
                Some((property, kind)) => Scrutiny { property: Some(property), kind },
                None => Scrutiny { property: None, kind: review },
            }),
            _ => {
                self.replacing.extend(word.strip_prefix('!'));
                self.conditional.extend(word.strip_prefix('?'));
            }
        }
    }

    fn apply(&mut self, fact: Fact) {
        let each = str::split_whitespace;
        match fact {
            Fact::HoldsData => self.holds_data = Some(|_| true),
            Fact::HoldsDataIf(holds) => self.holds_data = Some(holds),
            Fact::HoldsNothing => self.holds_data = None,
            Fact::Contents(thing, contents) => self.contents = Some((thing, contents)),
            Fact::Snapshots => self.can_snapshot = true,
            Fact::SnapshotByDefaultIf(applies) => self.snapshot_by_default = Some(applies),
            Fact::Name(name, scope) => (self.name_property, self.name_scope) = (Some(name), scope),
            Fact::ReusableName => self.name_property = None,
            Fact::IdIsName => self.id_is_name = true,
            Fact::IdEndsInName(separator) => self.name_separator = Some(separator),
            Fact::SameFamilyAs(family) => self.family = Some(family),
            Fact::KnownOutsideBy(what) => self.known_outside_by = Some(what),
            Fact::Ref(behaviour) => self.reference = behaviour,
            Fact::RefRepeatsArn(property) => self.ref_repeats_arn = Some(property),
            Fact::GetAtt(names, how) => self.attributes.extend(each(names).map(|it| (it, how))),
            Fact::Rule(paths, rule) => self.rules.extend(each(paths).map(|path| (path, rule))),
            Fact::Updatable(paths) => self.apply(Fact::Rule(paths, |_| Impact::InPlace.plain())),
            Fact::SetOnce(property, default) => self.set_once.push((property, default)),
            Fact::Revision | Fact::GrantOnly => self.is_routine = true,
            Fact::Interchangeable => self.is_interchangeable = true,
            Fact::HarmlessDelete => self.harmless_delete = Some(|_| true),
            Fact::HarmlessDeleteIf(is_harmless) => self.harmless_delete = Some(is_harmless),
            Fact::SparesDataIf(spares) => self.spares_data = Some(spares),
            Fact::DeleteHandler(effect) => self.delete_handler = Some(effect),
            Fact::DeleteLosesData => self.delete_loses_data = true,
            Fact::Empties(emptier) => self.empties = Some(emptier),
            Fact::WritesNoSsm => self.writes_no_ssm = true,
            Fact::FreeForm(keys) => (self.free_form)
                .extend(each(keys).map(|key| (key.trim_start_matches('!'), !key.starts_with('!')))),
        }
    }
}

/// A type, or a prefix with its `*`. Its facts are merged when it is first asked for.
struct Slot {
    name: &'static str,
    line: Option<&'static str>,
    info: OnceLock<Box<TypeInfo>>,
}

/// The types and the prefixes, each sorted by name.
static SLOTS: LazyLock<(Vec<Slot>, Vec<Slot>)> = LazyLock::new(|| {
    let generated = table().map(|(name, line)| (name, Some(line)));
    let ours = entries().map(|(name, _)| *name).chain([CDK_METADATA]).map(|name| (name, None));
    let mut names: Vec<_> = generated.chain(ours).collect();
    // The sort is stable, so a name that is in both keeps its line.
    names.sort_by_key(|(name, _)| *name);
    names.dedup_by_key(|(name, _)| *name);
    let slots = names.into_iter().map(|(name, line)| Slot { name, line, info: OnceLock::new() });
    slots.partition(|slot| !slot.name.ends_with('*'))
});

/// A binary search. A type that nothing lists has the facts of its longest prefix, if any.
pub fn of(resource_type: &str) -> &'static TypeInfo {
    static UNKNOWN: LazyLock<TypeInfo> = LazyLock::new(TypeInfo::default);
    let (types, prefixes) = &*SLOTS;
    let slot = match types.binary_search_by_key(&resource_type, |slot| slot.name) {
        Ok(index) => types.get(index),
        Err(_) => {
            prefixes.iter().rfind(|it| resource_type.starts_with(it.name.trim_end_matches('*')))
        }
    };
    match slot {
        Some(slot) => slot.info.get_or_init(|| Box::new(TypeInfo::new(slot.name, slot.line))),
        None => &UNKNOWN,
    }
}

/// Each type of the generated table, with the rest of its line.
pub(super) fn table() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("resources.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split_once(' ').unwrap_or((line, "")))
}
