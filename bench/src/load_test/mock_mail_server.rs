//! A mock of the mail server, to which Dueline sends the clerks' mail during a load test.

use std::{
    collections::BTreeSet,
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

/// A minimal SMTP server that accepts every mail and records its subject. It runs until the program
/// ends.
pub struct MockMailServer {
    pub url: String,
    subjects: Arc<Mutex<BTreeSet<String>>>,
}

impl MockMailServer {
    pub fn start() -> anyhow::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let url = format!("smtp://{}", listener.local_addr()?);
        let subjects = Arc::default();

        let shared_subjects = Arc::clone(&subjects);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let subjects = Arc::clone(&shared_subjects);
                thread::spawn(move || serve_connection(&stream, &subjects));
            }
        });
        Ok(Self { url, subjects })
    }

    pub fn subjects(&self) -> BTreeSet<String> {
        self.subjects.lock().expect("no holder panics").clone()
    }
}

fn serve_connection(mut stream: &TcpStream, subjects: &Mutex<BTreeSet<String>>) -> io::Result<()> {
    stream.write_all(b"220 mock\r\n")?;

    let mut lines = BufReader::new(stream).lines();
    while let Some(command) = lines.next() {
        if command? == "DATA" {
            stream.write_all(b"354 go on\r\n")?;
            let subject = read_subject(&mut lines)?;
            subjects.lock().expect("no holder panics").insert(subject);
        }
        stream.write_all(b"250 ok\r\n")?;
    }
    Ok(())
}

/// Reads a mail to its end, and returns its subject. A mail that breaks off is an error.
fn read_subject(lines: impl Iterator<Item = io::Result<String>>) -> io::Result<String> {
    let mut subject = String::new();
    for line in lines {
        let line = line?;
        if line == "." {
            return Ok(subject);
        }
        if let Some(text) = line.strip_prefix("Subject: ") {
            subject = text.to_owned();
        }
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}
