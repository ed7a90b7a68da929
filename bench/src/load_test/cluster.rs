//! The database of the fault test: a PostgreSQL primary with a synchronous standby.
//!
//! Dueline reaches each of the two servers through a TCP proxy, so that the test can cut its
//! connections. The servers are numbered 0 and 1, and swap roles at each failover.

use std::{
    io,
    net::{Shutdown, TcpListener, TcpStream},
    os::unix::{fs::MetadataExt, process::CommandExt},
    path::PathBuf,
    process::Command,
    sync::{Arc, Mutex},
    thread,
};

use anyhow::Context;
use tempfile::TempDir;

use crate::process::{free_port, run_command};

const POSTGRESQL_CONF: &str = "listen_addresses = '127.0.0.1'
unix_socket_directories = ''
synchronous_standby_names = '*'
wal_keep_size = 256MB
wal_retrieve_retry_interval = 200ms";

/// The client sockets of the connections that pass through the proxies.
type ProxiedConnections = Arc<Mutex<Vec<TcpStream>>>;

/// Two running PostgreSQL servers, which are stopped and removed when this value is dropped.
pub struct Cluster {
    /// The URL for Dueline, which names the proxies of both servers.
    pub url: String,
    folder: TempDir,
    /// The user to run PostgreSQL as. It is set only if we are root, which PostgreSQL refuses.
    run_as: Option<u32>,
    /// The port of each server.
    ports: [u16; 2],
    /// The number of the server that is the primary now.
    primary: usize,
    connections: ProxiedConnections,
}

impl Cluster {
    /// Creates and starts both servers. PostgreSQL's programs must be on the path, where
    /// `.ci/postgres` puts them.
    pub fn start() -> anyhow::Result<Self> {
        let folder = TempDir::new()?;
        let is_root = folder.path().metadata()?.uid() == 0;
        let run_as = if is_root { Some(postgres_uid()?) } else { None };
        std::os::unix::fs::chown(&folder, run_as, None)?;

        let ports = [free_port()?, free_port()?];
        let connections = ProxiedConnections::default();
        let first_proxy = start_proxy(ports[0], Arc::clone(&connections))?;
        let second_proxy = start_proxy(ports[1], Arc::clone(&connections))?;
        let url = format!("postgres://dueline@{first_proxy},{second_proxy}/postgres");

        let cluster = Self {
            url,
            folder,
            run_as,
            ports,
            primary: 0,
            connections,
        };
        cluster.create_primary()?;
        cluster.create_standby()?;
        Ok(cluster)
    }

    /// Closes every connection between Dueline and the database.
    pub fn cut_connections(&self) {
        let mut connections = self.connections.lock().expect("no holder panics");
        for connection in connections.drain(..) {
            // This fails for the many connections that have already ended.
            let _ = connection.shutdown(Shutdown::Both);
        }
    }

    /// Stops the primary without warning and starts it again, so that it has to recover.
    pub fn crash_and_restart(&self) -> anyhow::Result<()> {
        self.crash_server(self.primary)?;
        self.start_server(self.primary)
    }

    /// Destroys the primary with its data, and promotes the standby. Commits then wait until this
    /// function has created a new standby.
    pub fn fail_over(&mut self) -> anyhow::Result<()> {
        self.crash_server(self.primary)?;
        std::fs::remove_dir_all(self.data_folder(self.primary))?;

        self.primary = self.standby();
        self.run_tool("pg_ctl", self.primary, &["promote"])?;
        self.create_standby()
    }

    fn standby(&self) -> usize {
        1 - self.primary
    }

    fn create_primary(&self) -> anyhow::Result<()> {
        let arguments = [
            "--username=dueline",
            "--auth=trust",
            "--encoding=UTF8",
            "--locale=C.UTF-8",
            "--no-sync",
        ];
        self.run_tool("initdb", self.primary, &arguments)?;

        let conf_file = self.data_folder(self.primary).join("postgresql.conf");
        std::fs::write(conf_file, POSTGRESQL_CONF)?;
        self.start_server(self.primary)
    }

    fn create_standby(&self) -> anyhow::Result<()> {
        let primary_url = format!("postgres://dueline@127.0.0.1:{}", self.ports[self.primary]);
        let arguments = [
            "--dbname",
            &primary_url,
            "--write-recovery-conf",
            "--checkpoint=fast",
            "--no-sync",
        ];
        self.run_tool("pg_basebackup", self.standby(), &arguments)?;
        self.start_server(self.standby())
    }

    fn start_server(&self, server: usize) -> anyhow::Result<()> {
        let log_file = format!("{server}.log");
        let port_option = format!("-p {}", self.ports[server]);
        let arguments = ["start", "--log", &log_file, "--options", &port_option];
        self.run_tool("pg_ctl", server, &arguments)
    }

    fn crash_server(&self, server: usize) -> anyhow::Result<()> {
        self.run_tool("pg_ctl", server, &["stop", "--mode", "immediate"])
    }

    fn data_folder(&self, server: usize) -> PathBuf {
        self.folder.path().join(server.to_string())
    }

    /// Runs one of PostgreSQL's programs on a server's data folder.
    fn run_tool(&self, program: &str, server: usize, arguments: &[&str]) -> anyhow::Result<()> {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .arg("--pgdata")
            .arg(self.data_folder(server))
            .current_dir(&self.folder);
        if let Some(uid) = self.run_as {
            command.uid(uid);
        }

        run_command(&mut command).context("PostgreSQL failed")?;
        Ok(())
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for server in [0, 1] {
            if let Err(error) = self.crash_server(server) {
                eprintln!("{error:#}");
            }
        }
    }
}

/// Returns the id of the system user `postgres`.
fn postgres_uid() -> anyhow::Result<u32> {
    let output = run_command(Command::new("id").args(["-u", "postgres"]))?;
    Ok(output.parse()?)
}

/// Starts a proxy for a local port, and returns the proxy's address. It runs until the program
/// ends.
fn start_proxy(server_port: u16, connections: ProxiedConnections) -> anyhow::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?.to_string();

    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            // If the server is down, this fails and hangs up on the client.
            let _ = proxy_connection(client, server_port, &connections);
        }
    });
    Ok(address)
}

/// Connects a client to the server, and registers the connection so that it can be cut.
fn proxy_connection(
    client: TcpStream,
    server_port: u16,
    connections: &ProxiedConnections,
) -> io::Result<()> {
    let server = TcpStream::connect(("127.0.0.1", server_port))?;
    forward(client.try_clone()?, server.try_clone()?)?;
    forward(server, client.try_clone()?)?;

    // Forget the connections that have ended, so that their sockets are closed.
    let mut connections = connections.lock().expect("no holder panics");
    connections.retain(|connection| connection.peer_addr().is_ok());
    connections.push(client);
    Ok(())
}

/// Copies bytes in one direction on a new thread. When either side ends, it closes `to`.
fn forward(mut from: TcpStream, mut to: TcpStream) -> io::Result<()> {
    to.set_nodelay(true)?;
    thread::spawn(move || {
        // An error here only means that the connection was cut.
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Both);
    });
    Ok(())
}
