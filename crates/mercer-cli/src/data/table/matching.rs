//! Finding, in a new table, the columns that a model was trained on.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use mercer_io::{Table, loose_form};
use mercer_report::{abridged, printable};

use super::Roles;
use crate::data::{Layout, Request};

/// Where each of the model's columns is. It also finds the label, if the table has it.
pub fn places(
    table: &Table,
    is_tabbed: bool,
    roles: &mut Roles,
    training: &Layout,
    request: &Request<'_>,
) -> Result<Vec<usize>> {
    let needed = training.needed_names();
    let schema = training.schema.as_ref();
    let label = schema.and_then(|schema| schema.label.as_deref());
    let names: Vec<&str> = table.names().iter().map(String::as_str).collect();
    let has_own_names = table.has_header() && schema.is_none_or(|schema| schema.has_header);
    if needed.is_empty() {
        return by_position(
            table,
            is_tabbed,
            roles,
            training.unnamed_width(request.kernel),
            request,
        );
    } else if has_own_names {
        let places = by_name(table, &names, &needed, label, roles, request)?;
        if roles.label.is_none() && schema.is_none() && request.may_infer_label() {
            roles.label = roles.usual_label(table).filter(|column| !places.contains(column));
        }
        return Ok(places);
    }
    // With no names to go by, the columns are the training file's, with or without its label.
    let trained: Vec<&str> =
        schema.iter().flat_map(|schema| &schema.names).map(String::as_str).collect();
    let unlabelled = trained.iter().copied().filter(|&name| Some(name) != label).collect();
    let is_chosen = roles.id.is_some() || !roles.ignored.is_empty() || roles.label.is_some();
    let fits = |order: &Vec<&str>| order.len() == names.len();
    match [trained, unlabelled].into_iter().find(fits) {
        Some(order) if !is_chosen || roles.features().len() != needed.len() => {
            by_name(table, &order, &needed, label, roles, request)
        }
        _ => by_position(table, is_tabbed, roles, Some(needed.len()), request),
    }
}

/// A name that is absent may still differ only in case, spaces and punctuation.
fn by_name(
    table: &Table,
    names: &[&str],
    needed: &[&str],
    label: Option<&str>,
    roles: &mut Roles,
    request: &Request<'_>,
) -> Result<Vec<usize>> {
    let exact: HashMap<&str, usize> = names.iter().copied().zip(0..).collect();
    let mut spare = vec![true; names.len()];
    needed
        .iter()
        .chain(&label)
        .filter_map(|name| exact.get(name))
        .for_each(|&at| spare[at] = false);
    let mut loose = HashMap::<String, Vec<usize>>::new();
    for at in (0..names.len()).filter(|&at| spare[at]) {
        loose.entry(loose_form(names[at])).or_default().push(at);
    }
    let mut place = |name: &str| {
        let only =
            || loose.remove(&loose_form(name)).filter(|like| like.len() == 1).map(|like| like[0]);
        exact.get(name).copied().or_else(only)
    };
    let places: Vec<Option<usize>> = needed.iter().map(|name| place(name)).collect();
    let absent: Vec<_> = needed.iter().zip(&places).filter(|pair| pair.1.is_none()).collect();
    if !absent.is_empty() {
        let absent = abridged(absent.iter().map(|pair| format!("{:?}", pair.0)), ", ");
        let present = abridged(names.iter().map(|name| printable(name)), ", ");
        bail!(
            "{}: it has no column {absent}, which the model needs; its columns are {present}",
            table.name()
        );
    }
    if roles.label.is_none() && request.may_infer_label() {
        roles.label = label.and_then(place);
    }
    Ok(places.into_iter().flatten().collect())
}

/// `needed` is `None` for a kernel that takes any number of columns.
fn by_position(
    table: &Table,
    is_tabbed: bool,
    roles: &mut Roles,
    needed: Option<usize>,
    request: &Request<'_>,
) -> Result<Vec<usize>> {
    let has_one_more = needed.is_some_and(|needed| roles.features().len() == needed + 1);
    if roles.label.is_none() && request.may_infer_label() && (has_one_more || needed.is_none()) {
        roles.infer_label(table, is_tabbed, has_one_more, request);
    }
    let (name, places) = (table.name(), roles.features());
    let (found, needed) = (places.len(), needed.unwrap_or(places.len()));
    ensure!(
        found == needed,
        "{name}: the model takes {needed} columns, in their order, but there are {found}; add a \
         header if it was trained with one, or give --label, --id or --ignore"
    );
    Ok(places)
}
