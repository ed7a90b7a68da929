//! The queries on documents. An attachment gives a file a name within one case. The file is its
//! content, which any number of attachments may share.

pub mod attachments;
pub mod files;
