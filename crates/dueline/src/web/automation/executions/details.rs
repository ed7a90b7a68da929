//! The card of one execution on its group's page, with a form for each remedy that it can take.

use dueline_domain::{
    dispatch::{Execution, Remedy},
    worklist::Data,
};
use dueline_engine::{Context, Result, dispatch::RemedyOptions};
use maud::{Markup, html};

use super::label::label;
use crate::web::common::{
    facts::{fact, optional_fact, time_fact},
    stale,
    ui::{Ui, action_button, sentence, state},
};

pub fn section(cx: &mut Context, ui: &Ui, execution: &Execution) -> Result<Markup> {
    let options = RemedyOptions::of(cx, execution)?;
    let remedies = [
        Remedy::Retry,
        Remedy::PutOff(ui.now),
        Remedy::Bypass(None),
        Remedy::Cancel,
    ];
    let offered = remedies.iter().filter(|remedy| options.includes(remedy));

    Ok(html! {
        section.card #{ "execution-" (execution.id) } {
            h2 { (label(execution)) " " (state(execution.state)) }
            @if let Some(error) = &execution.error {
                p.text.problem dir="auto" { (error) }
            }
            (facts(ui, execution))
            @if let Some(blocker) = options.blocker() {
                p.muted { (sentence(&blocker.message)) }
            }
            @for remedy in offered { (remedy_form(ui, execution, remedy)) }
        }
    })
}

fn facts(ui: &Ui, execution: &Execution) -> Markup {
    let changed_by = ui.person_or_dueline(execution.changed_by.as_ref());
    let last_change = html! { (ui.exact(execution.changed_at)) " by " (changed_by) };
    html! {
        dl.facts {
            (fact("Attempts", execution.attempts))
            (time_fact(ui, "Started", execution.started_at))
            (time_fact(ui, "Ended", execution.ended_at))
            (time_fact(ui, "Put off to", execution.not_before))
            (fact("Last changed", last_change))
            (optional_fact("Payload", execution.payload.as_ref().map(collapsed_data)))
            (optional_fact("Result", execution.result.as_ref().map(collapsed_data)))
        }
    }
}

fn collapsed_data(data: &Data) -> Markup {
    html! {
        details {
            summary { "Show" }
            pre tabindex="0" { (data.as_str()) }
        }
    }
}

fn remedy_form(ui: &Ui, execution: &Execution, remedy: &Remedy) -> Markup {
    let controls = match remedy {
        Remedy::Retry => html! {
            button.primary name="do" value="retry" data-key="r" { "Retry " kbd { "r" } }
        },
        Remedy::PutOff(_) => html! {
            (ui.field("until", "Until").input_type("date").required().input())
            (ui.field("time", "At (optional)").input_type("time").input())
            (action_button("put-off", "Put off", None))
        },
        Remedy::Bypass(_) => html! {
            (ui.field("result", "Result (optional)").input())
            (action_button("bypass", "Bypass", Some("End this execution without running it?")))
        },
        Remedy::Cancel => action_button(
            "cancel",
            "Cancel the execution",
            Some("Cancel this execution?"),
        ),
    };
    let form = html! {
        input type="hidden" name="execution" value=(execution.id);
        (stale::state_mark(&execution.state.to_string()))
        (controls)
    };
    ui.post("fields aside", form)
}
