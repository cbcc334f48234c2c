//! Finds who still reads the exports and outputs that a deploy changes or removes.

use std::collections::BTreeSet;

use super::upstream::UpstreamChanges;
use crate::model::desired::{DesiredStack, Operation, Request, Step};
use crate::model::diagnostic::{Diagnostic, Importer};
use crate::model::state::Env;
use crate::predict::inputs::state_reader::StateReader;
use crate::predict::run::PredictOutcome;
use crate::template::Template;

/// What one stack's deploy takes away from its readers.
#[derive(Default)]
pub struct RemovedExports {
    exports: Vec<RemovedExport>,
    added_exports: BTreeSet<String>,
    removed_outputs: Vec<String>,
}

struct RemovedExport {
    export: String,
    removed: bool,
    certain: bool,
}

impl RemovedExports {
    pub fn of(effects: &UpstreamChanges) -> Self {
        let mut withdrawals = Self::default();
        for ((_, export), published) in
            effects.exports.iter().filter(|(_, published)| published.moves)
        {
            if published.before.is_absent() {
                withdrawals.added_exports.insert(export.clone());
            } else {
                withdrawals.exports.push(RemovedExport {
                    export: export.clone(),
                    removed: published.after.is_absent(),
                    certain: published.certain,
                });
            }
        }
        withdrawals.exports.sort_by(|one, other| one.export.cmp(&other.export));
        let outputs = effects.outputs.values().flatten();
        withdrawals.removed_outputs = outputs
            .filter(|(_, published)| published.after.is_absent())
            .map(|(name, _)| name.clone())
            .collect();
        withdrawals
    }

    pub fn is_empty(&self) -> bool {
        self.exports.is_empty() && self.removed_outputs.is_empty()
    }

    /// The obstacles for the stack at `position`. Selected stacks report their own missing outputs.
    pub fn diagnostics(
        &self,
        position: usize,
        request: &Request,
        PredictOutcome { predictions, secrets, .. }: &PredictOutcome,
        state: &StateReader,
    ) -> Vec<Diagnostic> {
        let producer = &request.steps[position].stack;
        let is_deleted = request.steps[position].operation == Operation::Delete;
        let siblings = request.siblings.as_deref().unwrap_or_default();
        let mut diagnostics = Vec::new();
        for RemovedExport { export, removed, certain } in &self.exports {
            let importer = |name: &String| {
                let is_here = |stack: &DesiredStack| stack.env == producer.env;
                let selected = predictions.iter().zip(&request.steps).position(
                    |(prediction, Step { stack, .. })| {
                        is_here(stack) && prediction.names.contains(name)
                    },
                );
                let (stack, imports) = match selected {
                    Some(at) if at < position && !predictions[at].imports.contains(export) => {
                        return None;
                    }
                    Some(at) => (&request.steps[at].stack, predictions[at].imports.clone()),
                    None => {
                        match siblings.iter().find(|stack| is_here(stack) && stack.name == *name) {
                            Some(stack) => (stack, literal_imports(stack)),
                            None => {
                                return Some(Importer {
                                    stack: name.clone(),
                                    in_app: false,
                                    lets_go: false,
                                    needs_producer_first: false,
                                });
                            }
                        }
                    }
                };
                let needs_producer_first = !imports.is_disjoint(&self.added_exports);
                Some(Importer {
                    stack: stack.id.clone(),
                    in_app: true,
                    lets_go: !imports.contains(export),
                    needs_producer_first,
                })
            };
            match state.importers(&producer.env, export) {
                Some(Ok(names)) => {
                    // A stack that is deleted takes its nested importers with it.
                    let is_own =
                        |name: &&String| is_deleted && predictions[position].names.contains(name);
                    let importers: Vec<_> =
                        names.iter().filter(|name| !is_own(name)).filter_map(importer).collect();
                    let export = secrets.redact(export);
                    diagnostics.extend((!importers.is_empty()).then_some(
                        Diagnostic::ExportInUse {
                            export,
                            removed: *removed,
                            certain: *certain,
                            importers,
                        },
                    ));
                }
                Some(Err(why)) => diagnostics.push(Diagnostic::Unverified {
                    address: producer.id.clone(),
                    what: format!("who imports {}", secrets.redact(export)),
                    why: secrets.redact(why),
                    may_hide_loss: false,
                }),
                None => {}
            }
        }
        let readers = if self.removed_outputs.is_empty() || is_deleted { &[] } else { siblings };
        for reader in readers {
            let read = literal_outputs(reader, producer);
            diagnostics.extend(
                self.removed_outputs.iter().filter(|output| read.contains(output.as_str())).map(
                    |output| Diagnostic::OutputMissing {
                        producer: producer.name.clone(),
                        output: output.clone(),
                        reader: reader.id.clone(),
                    },
                ),
            );
        }
        diagnostics
    }
}

fn templates(stack: &DesiredStack) -> impl Iterator<Item = &Template> {
    std::iter::once(&*stack.template).chain(stack.nested.iter().map(|nested| &*nested.template))
}

/// A stack that is not selected is not evaluated; cdk writes these names as plain text.
fn literal_imports(stack: &DesiredStack) -> BTreeSet<String> {
    let names = templates(stack).flat_map(|template| template.calls("Fn::ImportValue"));
    names.filter_map(|name| name.as_str().map(str::to_owned)).collect()
}

fn literal_outputs<'a>(reader: &'a DesiredStack, producer: &DesiredStack) -> BTreeSet<&'a str> {
    let Env { account, region, .. } = &producer.env;
    let sources = templates(reader).flat_map(|template| template.calls("Fn::GetStackOutput"));
    sources
        .filter(|source| {
            source["StackName"] == producer.name
                && source["Region"].as_str().unwrap_or(&reader.env.region) == region
        })
        .filter(|source| {
            source
                .get("RoleArn")
                .map_or(reader.env.account == *account, |role| role.to_string().contains(account))
        })
        .filter_map(|source| source["OutputName"].as_str())
        .collect()
}
