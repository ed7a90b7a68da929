//! The use cases for an organisation's settings, and for its people's absences.
//!
//! Settings are created by `init`, read in `settings`, and changed either as a whole file (`apply`)
//! or one record at a time (`edit`). Every change becomes a `Revision`, which is checked in
//! `revision` and stored in `commit`.

mod absences;
mod apply;
mod commit;
mod edit;
mod init;
mod revision;
mod settings;

pub(crate) use absences::checked_absence;
pub use absences::{AbsenceFilter, absences, record_absence, remove_absence};
pub use apply::{Applied, ApplyOptions};
pub(crate) use edit::office_with;
pub use edit::{NO_VERSION, Saved};
pub use init::NewOrganisation;
pub(crate) use revision::Revision;
pub use settings::{
    ReturnedChange, Setting, SettingVersion, pending, returned_change, setting, settings, versions,
};

#[allow(deprecated)]
pub use crate::compat::Founding;
