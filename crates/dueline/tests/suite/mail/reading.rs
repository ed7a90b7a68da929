//! Messages as mail programs really write them, and some that no program should.

use serde_json::Value;

use super::{deliver, site_with_mailbox};
use crate::{
    documents::documents_of,
    support::{assert_contains, assert_has, at, column, id_of},
};

const FROM: &str = "From: bob@acme.example\r\n";

fn description(item: &Value) -> &str {
    item["description"].as_str().unwrap()
}

#[test]
fn subjects_and_texts_are_read_in_their_character_sets() {
    let site = site_with_mailbox();
    let cases: [(&str, &str, &[u8], &str); 6] = [
        ("utf-8", "R3LDvMOfZQ==", "Grüße".as_bytes(), "Grüße"),
        ("iso-8859-1", "R3L832U=", b"Gr\xfc\xdfe", "Grüße"),
        ("windows-1252", "NSCA", b"5 \x80", "5 €"),
        ("koi8-r", "896j1A==", b"\xf3\xde\xa3\xd4", "Счёт"),
        ("shift_jis", "kL+LgQ==", b"\x90\xbf\x8b\x81", "請求"),
        (
            "iso-2022-jp",
            "GyRCQEE1YRsoQg==",
            b"\x1b$B@A5a\x1b(B",
            "請求",
        ),
    ];

    for (charset, subject, body, expected) in cases {
        let head = format!(
            "{FROM}Subject: =?{charset}?B?{subject}?=\r\n\
             Content-Type: text/plain; charset={charset}\r\n\r\n"
        );
        let item = deliver(&site, [head.as_bytes(), body].concat());
        assert_has!(item, { "title": expected, "description": expected });
    }
}

#[test]
fn a_mail_with_only_html_becomes_text() {
    let site = site_with_mailbox();
    let message = format!(
        "{FROM}Subject: HTML\r\nContent-Type: text/html; charset=utf-8\r\n\
         Content-Transfer-Encoding: quoted-printable\r\n\r\n\
         <style>p {{ color: red }}</style><script>alert(1)</script>\
         <p>M=C3=BCller &amp; S&ouml;hne</p><p>pay <b>to=\r\nday</b></p>"
    );

    let item = deliver(&site, message);

    assert_eq!(description(&item), "Müller & Söhne\n\npay today");
}

#[test]
fn a_table_keeps_its_rows_and_its_empty_cells_even_beside_a_blank_text() {
    let site = site_with_mailbox();
    let message = format!(
        "{FROM}Subject: Table\r\nContent-Type: multipart/alternative; boundary=b\r\n\r\n\
         --b\r\n\r\n \r\n--b\r\nContent-Type: text/html\r\n\r\n<table>\
         <tr><td>Invoice<td>Debit<td>Credit<tr><td>A1<td><td>500<tr><td>A2<td>700<td></table>\r\n\
         --b--\r\n"
    );

    let item = deliver(&site, message);

    assert_eq!(
        description(&item),
        "Invoice | Debit | Credit\nA1 | | 500\nA2 | 700 |"
    );
}

#[test]
fn headers_that_are_not_unicode_still_tell_two_messages_apart() {
    let site = site_with_mailbox();

    let first = deliver(
        &site,
        b"From: bob@acme.example\nSubject: B\xfcrgschaft 1\n\nSo.",
    );
    let second = deliver(
        &site,
        b"From: bob@acme.example\nSubject: B\xfcrgschaft 2\n\nSo.",
    );

    assert_ne!(first["id"], second["id"]);
}

#[test]
fn a_saved_or_piped_copy_is_the_same_message() {
    let site = site_with_mailbox();
    let message = "From: Smith, Bob <bob@acme.example>\nSubject: Hello\n\nText";
    assert_has!(deliver(&site, message), { "customer": "acme" });

    for start in [
        "\u{feff}",
        "\r\n",
        "From bob@acme.example Mon Feb  1 10:00:00 2027\n",
    ] {
        let copy = format!("{start}{message}");
        let reply = site
            .user("gateway")
            .upload("/mailboxes/trade/messages", copy);
        assert_has!(reply.ok(), { "duplicate": true });
    }
}

#[test]
fn files_keep_their_encoded_names_and_their_bytes() {
    let site = site_with_mailbox();
    let mut message =
        format!("{FROM}Subject: Files\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n");
    for (content_type, name) in [
        ("application/pdf", "filename*=iso-8859-1''Geb%FChr.pdf"),
        (
            "application/pdf",
            "filename*0*=utf-8''%D0%A1%D1%87; filename*1*=%D1%91%D1%82.pdf",
        ),
        ("application/pdf", "filename=\"=?utf-8?Q?Re=C3=A7u.pdf?=\""),
        (
            "text/csv; charset=iso-8859-1",
            "filename=\"../../list.csv\"",
        ),
        ("image/png", "size=4"),
    ] {
        message += &format!(
            "--b\r\nContent-Type: {content_type}\r\nContent-Disposition: attachment; {name}\r\n\
             Content-Transfer-Encoding: base64\r\n\r\nR3L832U=\r\n"
        );
    }
    message += "--b--\r\n";

    let item = deliver(&site, &message);

    let documents = documents_of(&site, &item);
    assert_eq!(
        column(&documents, "name"),
        [
            "Gebühr.pdf",
            "Счёт.pdf",
            "Reçu.pdf",
            "list.csv",
            "file-5.png",
            "message.eml"
        ]
    );
    assert_eq!(column(&documents, "size")[..5], ["5"; 5]);

    let original = format!("/attachments/{}", id_of(&documents["data"][5]));
    assert_eq!(
        site.user("clerk-1").get(&at(&item, &original)).text,
        message
    );
}

#[test]
fn a_long_subject_or_text_says_that_it_goes_on() {
    let site = site_with_mailbox();
    let words = "word ".repeat(3_000);

    let item = deliver(&site, format!("{FROM}Subject: {words}\r\n\r\n\0{words}"));

    assert!(item["title"].as_str().unwrap().ends_with('…'));
    assert_contains(
        description(&item),
        "All of it is in its document message.eml",
    );
}

#[test]
fn a_message_that_can_not_be_read_still_reaches_a_person() {
    let site = site_with_mailbox();

    let item = deliver(&site, b"\x00\xff\xfe not a mail");
    assert_has!(item, { "title": "A mail that could not be read", "action": "enquiry" });
    assert_eq!(column(&documents_of(&site, &item), "name"), ["message.eml"]);

    let nested = "Content-Type: message/rfc822\r\n\r\n".repeat(50_000);
    let item = deliver(&site, format!("{FROM}Subject: Deep\r\n{nested}"));
    assert_has!(item, { "title": "A mail that could not be read: Deep", "customer": "acme" });

    let filling = "x".repeat(50 << 20);
    let item = deliver(&site, format!("{FROM}Subject: Large\r\n\r\n{filling}"));
    assert_has!(item, { "title": "A mail that could not be read: Large" });
    assert_contains(description(&item), "is too large");
}

#[test]
fn deeply_nested_parts_and_tags_do_not_stop_the_server() {
    let site = site_with_mailbox();
    let messages = "Content-Type: message/rfc822\r\n\r\n".repeat(1_900);
    let tags = format!(
        "Content-Type: text/html\r\n\r\n{}text",
        "<b><i>".repeat(5_000)
    );

    for body in [messages, tags] {
        let item = deliver(&site, format!("{FROM}Subject: Nested\r\n{body}"));
        assert_has!(item, { "title": "Nested" });
    }
}
