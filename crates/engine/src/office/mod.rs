//! An organisation's settings, and its people's absences.

mod absences;
mod apply;
mod init;
mod revision;
mod settings;

pub(crate) use absences::checked_absence;
pub use absences::{AbsenceFilter, absences, record_absence, remove_absence};
pub use apply::{Applied, ApplyOptions};
pub use init::Founding;
pub(crate) use revision::Revision;
pub use settings::{
    NO_VERSION, Saved, Setting, SettingVersion, pending, setting, settings, versions,
};
