//! Links from an item to the pages of its order and its contract.

use dueline_domain::worklist::link::escaped;
use dueline_engine::worklist::ItemView;
use maud::{Markup, html};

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
