//! PostgreSQL with a synchronous standby, each behind a relay whose connections can be cut.

use std::{
    net::{Shutdown, TcpListener, TcpStream},
    os::unix::{fs::MetadataExt, process::CommandExt},
    path::PathBuf,
    process::Command,
    sync::{Arc, Mutex},
    thread,
};

use anyhow::Context;
use tempfile::TempDir;

use crate::server::{free_port, printed};

pub struct Cluster {
    folder: TempDir,
    /// PostgreSQL refuses to run as root.
    owner: Option<u32>,
    ports: [u16; 2],
    primary: usize,
    relayed: Arc<Mutex<Vec<TcpStream>>>,
    pub url: String,
}

impl Cluster {
    /// PostgreSQL's programs must be on the path, as `.ci/postgres` puts them.
    pub fn start() -> anyhow::Result<Self> {
        let (folder, ports, relayed) = (TempDir::new()?, [free_port()?, free_port()?], Arc::default());
        let owner = (folder.path().metadata()?.uid() == 0)
            .then(|| anyhow::Ok(printed(Command::new("id").args(["-u", "postgres"]))?.parse()?))
            .transpose()?;
        std::os::unix::fs::chown(&folder, owner, None)?;
        let url = format!("postgres://dueline@{},{}/postgres", relay(ports[0], &relayed)?, relay(ports[1], &relayed)?);
        let cluster = Self { folder, owner, ports, primary: 0, relayed, url };
        cluster.run(
            "initdb",
            0,
            &["--username", "dueline", "--auth", "trust", "--encoding", "UTF8", "--locale", "C.UTF-8", "--no-sync"],
        )?;
        let settings = "listen_addresses = '127.0.0.1'\nunix_socket_directories = ''\nsynchronous_standby_names = '*'\n\
            wal_keep_size = 256MB\nwal_retrieve_retry_interval = 200ms";
        std::fs::write(cluster.data(0).join("postgresql.conf"), settings)?;
        cluster.launch(0)?;
        cluster.add_standby().map(|()| cluster)
    }

    pub fn cut_connections(&self) {
        // Many have ended by themselves.
        self.relayed
            .lock()
            .expect("no holder panics")
            .drain(..)
            .for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
    }

    /// Without warning, so that it has to recover.
    pub fn restart(&self) -> anyhow::Result<()> {
        self.crash(self.primary).and_then(|()| self.launch(self.primary))
    }

    /// The primary is lost with its disk. Commits wait until a new standby has been made.
    pub fn promote(&mut self) -> anyhow::Result<()> {
        self.crash(self.primary)?;
        std::fs::remove_dir_all(self.data(self.primary))?;
        self.primary = 1 - self.primary;
        self.run("pg_ctl", self.primary, &["promote"])?;
        self.add_standby()
    }

    fn add_standby(&self) -> anyhow::Result<()> {
        let source = format!("postgres://dueline@127.0.0.1:{}", self.ports[self.primary]);
        self.run(
            "pg_basebackup",
            1 - self.primary,
            &["--dbname", &source, "--write-recovery-conf", "--checkpoint", "fast", "--no-sync"],
        )?;
        self.launch(1 - self.primary)
    }

    fn launch(&self, server: usize) -> anyhow::Result<()> {
        self.run(
            "pg_ctl",
            server,
            &["start", "--log", &format!("{server}.log"), "--options", &format!("-p {}", self.ports[server])],
        )
    }

    fn crash(&self, server: usize) -> anyhow::Result<()> {
        self.run("pg_ctl", server, &["stop", "--mode", "immediate"])
    }

    fn data(&self, server: usize) -> PathBuf {
        self.folder.path().join(server.to_string())
    }

    fn run(&self, program: &str, server: usize, arguments: &[&str]) -> anyhow::Result<()> {
        let mut command = Command::new(program);
        self.owner.into_iter().for_each(|owner| _ = command.uid(owner));
        printed(command.args(arguments).arg("--pgdata").arg(self.data(server)).current_dir(&self.folder))
            .map(drop)
            .context("PostgreSQL failed")
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        (0..2).filter_map(|server| self.crash(server).err()).for_each(|error| eprintln!("{error:#}"));
    }
}

/// Answers its own address.
fn relay(port: u16, relayed: &Arc<Mutex<Vec<TcpStream>>>) -> anyhow::Result<String> {
    let (listener, relayed) = (TcpListener::bind("127.0.0.1:0")?, relayed.clone());
    let address = listener.local_addr()?.to_string();
    let join = move |client: TcpStream| {
        let server = TcpStream::connect(("127.0.0.1", port))?;
        for (mut from, mut to) in [(client.try_clone()?, server.try_clone()?), (server, client.try_clone()?)] {
            to.set_nodelay(true)?;
            thread::spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
        }
        let mut relayed = relayed.lock().expect("no holder panics");
        relayed.retain(|stream| stream.peer_addr().is_ok());
        relayed.push(client);
        std::io::Result::Ok(())
    };
    // A server that is down is one that hangs up.
    thread::spawn(move || listener.incoming().flatten().for_each(|client| drop(join(client))));
    Ok(address)
}
