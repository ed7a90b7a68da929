//! A stand-in for a signed-in browser, which all tests of the pages use.

use crate::support::{Client, Reply, Site};

/// The password that the tests give to everyone who signs in.
pub const PASSWORD: &str = "a-long-password";

pub struct Browser {
    /// A client that sends the session's cookie with every request.
    pub client: Client,
}

impl Browser {
    /// Gives a user [`PASSWORD`], and signs them in.
    pub fn sign_in(site: &Site, user: &str) -> Self {
        set_password(site, user, false);
        Self::sign_in_at(&site.url, user)
    }

    /// Gives a user [`PASSWORD`] as one that they must replace, and signs them in.
    pub fn sign_in_with_one_time_password(site: &Site, user: &str) -> Self {
        set_password(site, user, true);
        Self::sign_in_at(&site.url, user)
    }

    /// Signs in a user who already has [`PASSWORD`].
    pub fn sign_in_at(url: &str, user: &str) -> Self {
        let visitor = Client::new(url.to_owned());
        let form = format!("user={user}&password={PASSWORD}");
        let reply = visitor.send("POST", "/sign-in", &form);
        Self {
            client: visitor.with("Cookie", cookie_set_by(&reply)),
        }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.client.get(path)
    }

    /// Returns the text that a page shows.
    pub fn words(&self, path: &str) -> String {
        self.get(path).words()
    }

    /// Returns the hidden fields of a page's forms, encoded as a browser would send them.
    pub fn hidden_fields(&self, path: &str) -> String {
        let page = self.get(path).text;
        let mut fields = form_urlencoded::Serializer::new(String::new());
        for input in page.split(r#"<input type="hidden" name=""#).skip(1) {
            let (name, rest) = input.split_once(r#"" value=""#).unwrap();
            let (value, _) = rest.split_once('"').unwrap();
            fields.append_pair(name, value);
        }
        fields.finish()
    }

    /// Returns the token that every form of this session must carry.
    pub fn csrf_token(&self) -> String {
        let page = self.get("/password").text;
        let (_, rest) = page.split_once(r#"name="csrf" value=""#).unwrap();
        let (token, _) = rest.split_once('"').unwrap();
        token.to_owned()
    }

    /// Posts a form with these encoded fields, and with the session's token.
    pub fn submit(&self, path: &str, fields: &str) -> Reply {
        let form = format!("csrf={}&{fields}", self.csrf_token());
        self.client.send("POST", path, &form)
    }
}

/// Returns the cookie that a reply sets, as `name=value`.
pub fn cookie_set_by(reply: &Reply) -> &str {
    reply.header("set-cookie").split(';').next().unwrap()
}

fn set_password(site: &Site, user: &str, is_one_time: bool) {
    let user = user.parse().unwrap();
    let change = site
        .engine
        .set_password_as_operator(&user, PASSWORD, is_one_time);
    site.runtime.block_on(change).unwrap();
}
