//! A real Dovecot with a folder of its own, which serves one mailbox by IMAP over TLS.

use std::{
    fs::{self, Permissions},
    net::TcpStream,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Child, Command},
    time::UNIX_EPOCH,
};

use tempfile::TempDir;

use super::{free_port, wait_until};

pub struct Dovecot {
    pub port: u16,
    folder: TempDir,
    process: Child,
}

impl Dovecot {
    /// Any user may sign in with this, as a password or as an OAuth token.
    pub const SECRET: &str = "open-sesame";

    /// Starts a server that offers one SASL mechanism, such as `plain`.
    pub fn start(mechanism: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path();
        let port = free_port();

        let certified = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        fs::write(path.join("cert.pem"), certified.cert.pem()).unwrap();
        fs::write(path.join("key.pem"), certified.signing_key.serialize_pem()).unwrap();
        fs::write(
            path.join("dovecot.conf"),
            configuration(path, port, mechanism),
        )
        .unwrap();

        // Under root, Dovecot reads the mail as another user.
        for part in ["", "mail", "mail/new", "mail/cur", "mail/tmp"] {
            fs::create_dir_all(path.join(part)).unwrap();
            fs::set_permissions(path.join(part), Permissions::from_mode(0o777)).unwrap();
        }

        let process = Command::new("/usr/sbin/dovecot")
            .args(["-F", "-c"])
            .arg(path.join("dovecot.conf"))
            .spawn()
            .unwrap();
        wait_until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self {
            port,
            folder,
            process,
        }
    }

    pub fn certificate(&self) -> PathBuf {
        self.folder.path().join("cert.pem")
    }

    /// Puts a message into the mailbox, as if it had arrived at this time.
    pub fn receive(&self, message: &str, arrived_at: jiff::Timestamp) {
        let name = rand::random::<u64>().to_string();
        let draft = self.maildir().join("tmp").join(&name);
        fs::write(&draft, message).unwrap();

        let file = fs::File::open(&draft).unwrap();
        file.set_modified(UNIX_EPOCH + arrived_at.as_duration().unsigned_abs())
            .unwrap();
        fs::rename(draft, self.maildir().join("new").join(name)).unwrap();
    }

    /// Counts the messages that are marked as seen. A Maildir has that in a file's name.
    pub fn seen(&self) -> usize {
        let names = self.files_in("cur").into_iter();
        names.filter(|name| name.ends_with(":2,S")).count()
    }

    /// Does what restoring the mailbox from a copy does: its messages are unseen again, and get
    /// new UIDs under a new UIDVALIDITY. Nobody may be connected meanwhile.
    pub fn renumber(&self) {
        let maildir = self.maildir();
        for name in self.files_in("") {
            if name.starts_with("dovecot.") || name == "dovecot-uidlist" {
                fs::remove_file(maildir.join(name)).unwrap();
            }
        }
        for (number, name) in self.files_in("cur").into_iter().enumerate() {
            let unseen = maildir.join(format!("new/restored-{number}"));
            fs::rename(maildir.join("cur").join(name), unseen).unwrap();
        }
    }

    fn maildir(&self) -> PathBuf {
        self.folder.path().join("mail")
    }

    fn files_in(&self, part: &str) -> Vec<String> {
        let entries = fs::read_dir(self.maildir().join(part)).unwrap();
        entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect()
    }
}

impl Drop for Dovecot {
    fn drop(&mut self) {
        // On SIGTERM, Dovecot ends its other processes too.
        let id = self.process.id().to_string();
        Command::new("kill").arg(id).status().unwrap();
        self.process.wait().unwrap();
    }
}

fn configuration(folder: &Path, port: u16, mechanism: &str) -> String {
    let own = |flag: &str| {
        let output = Command::new("id").arg(flag).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    let mut user = own("-un");
    let mut group = own("-gn");
    if user == "root" {
        user = "nobody".to_owned();
        group = "nogroup".to_owned();
    }

    include_str!("dovecot.conf")
        .replace("FOLDER", folder.to_str().unwrap())
        .replace("PORT", &port.to_string())
        .replace("MECHANISM", mechanism)
        .replace("SECRET", Dovecot::SECRET)
        .replace("USER", &user)
        .replace("GROUP", &group)
}
