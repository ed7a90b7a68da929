//! Names what a caller's roles allow, where a page needs to know it. The use case requires the
//! permission, and the page asks for the same one before it offers a button or a form.

use dueline_domain::{
    Key,
    office::Role,
    worklist::{Phase, kinds},
};

use crate::{Context, worklist::ItemView};

/// Something that a caller may or may not do, depending on their roles alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Permission {
    /// See the Board, the forecast, the reports and the balancer's runs.
    Oversee,
    /// Start a run of the balancer.
    Balance,
    /// Assign, pin, free and cancel anyone's items, break their holds, and move their deadlines.
    HandleItems,
    /// Let anyone's items wait, and resume them.
    ControlWaits,
    /// Add notes to items.
    AddNotes,
    /// Create registered work and diary entries.
    EnterItems,
    /// Ask for the next item to work on.
    TakeNext,
    /// Record and remove their own absences.
    ChangeOwnAbsences,
    /// Record and remove the absences of anyone in their entities.
    ChangeOthersAbsences,
    /// Pass on the work of anyone in their entities who will be away or is leaving.
    HandOnOthersWork,
    /// Get notifications, mark them as read, and choose among them.
    BeNotified,
    /// Pause a job, and cancel its runs.
    ControlJobs,
    /// Dispatch or discard an event group.
    DispatchGroups,
    /// Change the settings, which includes suspending a queue.
    ChangeSettings,
    /// Erase the personal data of finished work.
    Erase,
    /// See the head of the history's seal.
    SeeSeal,
}

impl Permission {
    /// Returns the roles that have this permission. Any one of them is enough.
    pub const fn roles(self) -> &'static [Role] {
        match self {
            Self::Oversee => &[Role::Lead, Role::Admin, Role::Auditor],
            Self::Balance | Self::ChangeOthersAbsences | Self::HandOnOthersWork => {
                &[Role::Lead, Role::Admin]
            }
            Self::HandleItems => &[Role::Lead],
            Self::ControlWaits => &[Role::Lead, Role::Service],
            Self::AddNotes => &[Role::Clerk, Role::Lead, Role::Admin, Role::Service],
            Self::EnterItems => &[Role::Clerk, Role::Lead],
            Self::TakeNext => &[Role::Clerk, Role::Admin],
            Self::ChangeOwnAbsences | Self::BeNotified => &[Role::Clerk, Role::Lead, Role::Admin],
            Self::ControlJobs | Self::ChangeSettings | Self::Erase => &[Role::Admin],
            Self::SeeSeal => &[Role::Admin, Role::Auditor],
            Self::DispatchGroups => &[Role::Service],
        }
    }
}

impl Context<'_> {
    /// Returns whether the caller has a permission.
    pub fn may(&self, permission: Permission) -> bool {
        self.is(permission.roles())
    }

    /// Returns whether the caller may record and remove a user's absences.
    pub fn may_change_absences_of(&self, user: &Key) -> bool {
        if user == self.key {
            self.may(Permission::ChangeOwnAbsences)
        } else {
            self.may(Permission::ChangeOthersAbsences)
        }
    }

    /// Returns whether the caller may move and cancel an item in the diary. People may do that with
    /// the kinds of item that they may enter, until those open.
    pub fn may_edit_diary_entry(&self, item: &ItemView) -> bool {
        self.may_edit_in_diary(item.phase(), &item.kind)
    }

    pub(crate) fn may_edit_in_diary(&self, phase: Phase, kind: &Key) -> bool {
        phase.is_scheduled() && kinds::BY_HAND.contains(kind) && self.may(Permission::EnterItems)
    }
}
