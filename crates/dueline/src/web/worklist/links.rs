//! Links from an item to the pages of its order, its contract and its customer.

use dueline_domain::{office::Collection, worklist::link::escaped};
use dueline_engine::worklist::ItemView;
use maud::{Markup, html};

use crate::web::common::ui::Ui;

/// Links to all the items of an item's customer.
pub fn customer_link(ui: &Ui, item: &ItemView) -> Option<Markup> {
    let customer = item.customer.as_ref()?;
    Some(html! {
        a href={ "/search?customer=" (escaped(customer)) } {
            bdi { (ui.office.name_of(Collection::Customers, customer)) }
        }
    })
}

pub fn order_link(item: &ItemView) -> Option<Markup> {
    let id = item.order.as_ref()?;
    let address = format!("/orders/{}?entity={}", escaped(id), escaped(&item.entity));
    Some(html! {
        a href=(address) {
            bdi { (id) }
        }
    })
}

pub fn contract_link(item: &ItemView) -> Option<Markup> {
    let contract = item.contract.as_ref()?;
    let address = format!(
        "/contracts/{}/{}?entity={}",
        escaped(&contract.r#type),
        escaped(&contract.id),
        escaped(&item.entity)
    );
    Some(html! {
        a href=(address) {
            bdi { (contract.r#type) }
            " "
            bdi { (contract.id) }
        }
    })
}
