//! Reads amounts as people type them. Countries disagree about points and commas, so if an amount
//! can be read in two ways, the page asks which is meant.

use dueline_domain::{Amount, Refusal, decode};
use dueline_table::read_number;
use maud::{Markup, html};
use serde_json::Value;

use super::{
    form::Form,
    ui::{Ui, number},
};

/// The field of a form that holds the amount.
const TYPED: &str = "amount";
/// The field in which the person chooses one of two readings.
const CHOSEN: &str = "amount_meant";

/// Reads an amount that has only one meaning. The refusal of any other names `field`, and says what
/// to type instead.
pub fn read_amount(field: &str, typed: &str) -> Result<Amount, Refusal> {
    match readings(typed)[..] {
        [amount] => Ok(amount),
        [larger, smaller] => {
            let meanings = format!(
                "{typed} could mean {} or {}",
                number(larger),
                number(smaller.normalized())
            );
            let advice = format!("write {larger} or {}", unambiguous(smaller));
            Err(Refusal::invalid(field, format!("{meanings}; {advice}")))
        }
        _ => {
            let advice =
                "write it like 1234.50, with no sign and at most 18 digits before the point";
            let message = format!("\"{typed}\" is not an amount; {advice}");
            Err(Refusal::invalid(field, message))
        }
    }
}

/// Returns the amount that a form gives, which is the chosen reading if the page had to ask.
pub fn from_form(form: &Form) -> Result<Option<Amount>, Refusal> {
    let Some(typed) = form.text(TYPED) else {
        return Ok(None);
    };

    // A choice that was made before the amount was typed anew no longer counts.
    if let Some(chosen) = form.get::<Amount>(CHOSEN)?
        && readings(typed).contains(&chosen)
    {
        return Ok(Some(chosen));
    }
    read_amount(TYPED, typed).map(Some)
}

/// Asks which reading is meant, if the form that was just sent has an ambiguous amount.
pub fn question(ui: &Ui) -> Markup {
    let typed = ui.form.text(TYPED).unwrap_or_default();
    let [larger, smaller] = readings(typed)[..] else {
        return html! {};
    };
    html! {
        fieldset.field.frameless {
            legend { "Which amount do you mean by " (typed) "?" }
            div.boxes {
                @for reading in [larger, smaller.normalized()] {
                    @let value = reading.to_string();
                    @let is_chosen = ui.form.text(CHOSEN) == Some(&value);
                    label.check {
                        input type="radio" name=(CHOSEN) value=(value) checked[is_chosen];
                        (number(reading))
                    }
                }
            }
        }
    }
}

/// Returns every amount that the text can mean, the largest first.
fn readings(typed: &str) -> Vec<Amount> {
    let numbers = read_number(typed).into_iter().flatten();
    let mut amounts: Vec<Amount> = numbers
        .filter_map(|number| decode(Value::from(number)).ok())
        .collect();
    amounts.sort_by(|a, b| b.cmp(a));
    amounts.dedup();
    amounts
}

/// Spells an amount so that its decimals can't be taken for a group of thousands.
fn unambiguous(amount: Amount) -> String {
    let shortest = amount.normalized();
    if shortest.decimal_places() == 3 {
        format!("{shortest}0")
    } else {
        shortest.to_string()
    }
}
