//! The balancer's priority rules in words, as both the balancing page and the preview of its
//! settings show them.

use dueline_domain::{
    balancing::{Rule, Sort, span_in_words},
    office::Collection,
};
use maud::{Markup, html};

use super::ui::{Ui, capitalised, grouped};

/// Renders the rules in their order. `matches` adds a column with the number of items that each
/// rule fits. It has one more entry than `rules`, for the items that no rule fits.
pub fn rules_table(ui: &Ui, rules: &[Rule], matches: Option<&[usize]>) -> Markup {
    let count_cell = |index: usize| match matches {
        Some(matches) => html! { td.number { (grouped(matches[index])) } },
        None => html! {},
    };

    html! {
        table {
            thead {
                tr {
                    th { "The first rule that fits" }
                    th.number { "Priority" }
                    th { "Then by" }
                    @if matches.is_some() { th.number { "Items" } }
                }
            }
            tbody {
                @for (index, rule) in rules.iter().enumerate() {
                    tr {
                        td.title { (conditions_in_words(ui, rule)) }
                        td.number { (rule.priority) }
                        td { @if rule.sort == Sort::Due { "Deadline" } @else { "Amount" } }
                        (count_cell(index))
                    }
                }
                tr.muted {
                    td.title { "None fits" }
                    td.number { "Last" }
                    td { "Deadline" }
                    (count_cell(rules.len()))
                }
            }
        }
    }
}

/// Says which items a rule fits, as in "Payment or Claim, class Gold, due within 2 h".
fn conditions_in_words(ui: &Ui, rule: &Rule) -> String {
    let mut conditions = Vec::new();

    if let Some(kinds) = &rule.kinds
        && !kinds.includes("*")
    {
        let mut names = Vec::new();
        for kind in kinds.named() {
            names.push(ui.office.name_of(Collection::Kinds, kind));
        }
        if !names.is_empty() {
            conditions.push(names.join(" or "));
        }
    }
    if let Some(sla) = &rule.sla {
        let name = ui.office.name_of(Collection::Slas, sla);
        conditions.push(format!("class {name}"));
    }
    if let Some(within) = rule.due_within
        && !within.is_zero()
    {
        conditions.push(format!("due within {}", span_in_words(within.seconds())));
    }

    if conditions.is_empty() {
        return "Any item".to_owned();
    }
    capitalised(&conditions.join(", "))
}
