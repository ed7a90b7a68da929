//! The pages of a small and of a large office, each with as many finished items as open ones.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
};

use anyhow::{Context, ensure};
use serde_json::json;
use ureq::Agent;

use super::office::Office;
use crate::{
    report::{Report, Samples},
    server::text,
};

const CALLS: usize = 100;

struct Browser {
    agent: Agent,
    url: String,
    cookie: String,
}

impl Browser {
    fn sign_in(office: &Office, user: &str) -> anyhow::Result<Self> {
        let (password, url) = ("a-long-password", office.server.url.clone());
        office.server.send(
            &office.staff.boss,
            "PUT",
            &format!("/users/{user}/password"),
            &json!({ "password": password }).to_string(),
        )?;
        let agent = Agent::config_builder().proxy(None).max_redirects(0).build().new_agent();
        let answer = agent.post(format!("{url}/sign-in")).send_form([("user", user), ("password", password)])?;
        let cookie = answer.headers()["set-cookie"].to_str()?.split(';').next().unwrap_or_default().to_owned();
        Ok(Self { agent, url, cookie })
    }

    fn get(&self, path: &str, encoding: &str) -> anyhow::Result<Vec<u8>> {
        let mut answer = self
            .agent
            .get(format!("{}{path}", self.url))
            .header("Cookie", &self.cookie)
            .header("Accept-Encoding", encoding)
            .call()?;
        ensure!(answer.status() == 200, "{path} answered {}", answer.status());
        Ok(answer.body_mut().read_to_vec()?)
    }

    /// Answers the stream after its first event.
    fn listen(&self) -> anyhow::Result<BufReader<TcpStream>> {
        let mut stream = TcpStream::connect(self.url.trim_start_matches("http://"))?;
        stream.write_all(format!("GET /live HTTP/1.1\r\nhost: h\r\ncookie: {}\r\n\r\n", self.cookie).as_bytes())?;
        let mut stream = BufReader::new(stream);
        hear(&mut stream).map(|()| stream)
    }
}

fn hear(stream: &mut impl BufRead) -> anyhow::Result<()> {
    stream
        .lines()
        .map_while(Result::ok)
        .find(|line| line.starts_with("data:"))
        .map(drop)
        .context("the stream has ended")
}

/// Each office's items are dealt. Its finished items are copies of those, which SQL makes far sooner than people would.
pub fn measure(report: &mut Report, offices: [&Office; 2], runs: usize) -> anyhow::Result<()> {
    let (mut visits, mut weights) = (Vec::new(), Samples::default());
    for office in offices {
        add_finished(office)?;
        let reference = office.server.send(&office.staff.boss, "GET", "/items?limit=1", "")?;
        let reference =
            text(&serde_json::from_str::<serde_json::Value>(&reference)?["data"][0]["reference"]).to_owned();
        let (clerk, lead) = (Browser::sign_in(office, "p50")?, Browser::sign_in(office, "boss")?);
        let searches = [reference.clone(), format!("{reference}&state=done"), "documents+presented".to_owned()]
            .map(|words| format!("/handling?text={words}"));
        visits.push((clerk, lead, [&["/work".to_owned(), "/board".to_owned()][..], &searches].concat()));
    }
    let names = [
        "My work",
        "The Board",
        "A search for a reference",
        "The same among finished items",
        "A search for common words",
    ];
    for (page, name) in names.into_iter().enumerate() {
        let mut medians = [Samples::default(), Samples::default()];
        for _ in 0..runs {
            let mut samples = [Samples::default(), Samples::default()];
            for office in (0..2 * CALLS).map(|turn| turn % 2) {
                let (clerk, lead, paths) = &visits[office];
                let browser = if page == 0 { clerk } else { lead };
                weights.0.push(samples[office].time(|| browser.get(&paths[page], "gzip"))?.len() as f64);
            }
            medians.iter_mut().zip(samples).for_each(|(medians, samples)| medians.0.push(samples.median()));
        }
        report.ratio(&format!("{name}, beside a hundredth of the items"), &medians[1], &medians[0], 2.0);
    }
    let (_, lead, _) = &visits[1];
    let assets = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/dueline/assets"))?
        .flatten()
        .filter(|asset| asset.file_name() != "chart.css");
    let assets = assets
        .map(|asset| Ok(lead.get(&format!("/assets/0/{}", asset.file_name().display()), "gzip")?.len()))
        .sum::<anyhow::Result<usize>>()?;
    report.bound(
        "The heaviest of those with all assets, compressed",
        &Samples(vec![(weights.percentile(100) + assets as f64) / 1e3]),
        150.0,
        "kB",
    );
    live(report, offices[0], &visits[0].1)
}

fn live(report: &mut Report, office: &Office, lead: &Browser) -> anyhow::Result<()> {
    let (mut stream, mut delays) = (lead.listen()?, Samples::default());
    for _ in 0..10 {
        delays.time(|| {
            office.server.call(
                &office.staff.boss,
                "POST",
                "/items",
                &json!({ "kind": "incoming", "title": "News", "assignee": "boss" }),
            )?;
            hear(&mut stream).and_then(|()| lead.get("/handling", "gzip"))
        })?;
    }
    report.bound("From a change until another's page has it, in a row of changes", &delays, 1_000.0, "ms");
    let before = office.server.memory("VmRSS")?;
    let _open = (0..1_000).map(|_| lead.listen()).collect::<anyhow::Result<Vec<_>>>()?;
    report.bound(
        "What 1,000 open pages add to memory",
        &Samples(vec![office.server.memory("VmRSS")? - before]),
        100.0,
        "MB",
    );
    Ok(())
}

fn add_finished(office: &Office) -> anyhow::Result<()> {
    let sql = "CREATE TEMPORARY TABLE copies AS SELECT * FROM items;
        UPDATE copies SET id = -id, state = 'done', finished_at = created_at - 86400000, finished_by = assignee, lane = NULL, place = NULL;
        BEGIN; INSERT INTO finished_items SELECT * FROM copies;
        INSERT INTO item_words SELECT org, word, -item FROM item_words WHERE item > 0; COMMIT";
    office.database.connect()?.execute(sql)?;
    office.database.settle()
}
