//! A stand-in for a mail server, so that the demo's clerks can write to customers. It accepts each
//! mail, and delivers none.

use std::io;

use dueline_engine::MailServer;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

pub(super) async fn start() -> anyhow::Result<MailServer> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("smtp://{}", listener.local_addr()?);

    tokio::spawn(async move {
        while let Ok((connection, _)) = listener.accept().await {
            tokio::spawn(accept_everything(connection));
        }
    });
    Ok(MailServer::new(&url, "trade@northquay.example")?)
}

async fn accept_everything(connection: TcpStream) -> io::Result<()> {
    let (reader, mut writer) = connection.into_split();
    let mut lines = BufReader::new(reader).lines();
    let mut is_in_message = false;

    writer.write_all(b"220 demo\r\n").await?;
    while let Some(line) = lines.next_line().await? {
        if is_in_message && line != "." {
            continue;
        }
        is_in_message = line == "DATA";
        let reply = if is_in_message {
            "354 go on\r\n"
        } else {
            "250 ok\r\n"
        };
        writer.write_all(reply.as_bytes()).await?;
    }
    Ok(())
}
