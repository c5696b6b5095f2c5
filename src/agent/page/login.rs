//! Signs in, for the model or for the harness. The model never holds the password.

use anyhow::Result;
use regex::regex;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::{Mistake, Page};
use crate::agent::Account;
use crate::agent::access::SignIn;
use crate::agent::guard::WriteCause;
use crate::agent::site::SiteFault;
use crate::protocol::Cause;

/// A form with one password field, which need not be a login.
#[derive(Deserialize)]
pub(super) struct PasswordForm {
    /// Their names, by which the form is known again.
    fields: String,
    /// Its address, title and buttons.
    words: String,
}

fn speaks_of_login(words: &str) -> bool {
    regex!(r"(?i)(?:\b|_)(?:log|sign)[-_ ]?[io]n|\b(?:sso|saml|oauth2?|authorize|current-password)\b|/session(?:s?/new)?(?: |$)").is_match(words)
}

fn is_login_address(url: &Url) -> bool {
    speaks_of_login(url.path()) || url.fragment().is_some_and(speaks_of_login)
}

/// A router's `#/` is the page itself.
fn is_same_page(a: &Url, b: &Url) -> bool {
    let page = |url: &Url| {
        let route = url.fragment().unwrap_or_default().split('?').next().unwrap_or_default();
        (url.origin(), [url.path(), route].map(|part| part.trim_end_matches('/').to_owned()))
    };
    page(a) == page(b)
}

impl Page<'_> {
    /// The model's tool.
    pub async fn login(&self) -> Result<()> {
        let access = self.guard.access;
        let account = access.identity.account.as_ref();
        let account = account.ok_or_else(|| Mistake::new("The operator has given no account."))?;
        // The model chooses where the browser is, so it must not choose which form gets the password.
        let is_harness_job = access.sign_in == SignIn::First;
        let path = access.policy.login.path.as_deref();
        let page = if path.is_some() || is_harness_job { self.login_page()? } else { access.start.clone() };
        if path.is_none() || !is_same_page(&self.url().await?, &page) {
            self.go(&page).await?;
            self.settle().await?;
        }
        let form =
            if is_harness_job { self.login_form_of(&page).await? } else { self.password_form().await? };
        let form =
            form.ok_or_else(|| Mistake::new("There is no login form. You may be signed in already."))?;
        self.submit_login(account, form).await
    }

    fn login_page(&self) -> Result<Url> {
        let access = self.guard.access;
        Ok(access
            .policy
            .login
            .path
            .as_ref()
            .map_or(Ok(access.home.clone()), |path| access.home.join(path))?)
    }

    /// The form that opening `page` has led to, unless it may have another purpose.
    async fn login_form_of(&self, page: &Url) -> Result<Option<PasswordForm>> {
        let is_named = self.guard.access.policy.login.path.is_some();
        let is_redirected = !is_same_page(&self.url().await?, page);
        Ok(self
            .password_form()
            .await?
            .filter(|form| is_named || is_redirected || speaks_of_login(&form.words)))
    }

    /// Before a task, so that pages which only show less to a visitor show all.
    pub(super) async fn sign_in_first(&self) -> Result<()> {
        let identity = &self.guard.access.identity;
        if identity.account.is_some() && identity.storage.is_none() {
            let page = self.login_page()?;
            self.load(&page).await?;
            if self.login_form_of(&page).await?.is_some() {
                self.sign_in().await?;
            }
        }
        Ok(())
    }

    /// Opens a page, signs in if it asks for that, and gives its status. `had_no_form` says that the
    /// page has been seen before, without a password field.
    pub(super) async fn load_signed_in(&self, url: &Url, had_no_form: bool) -> Result<u16> {
        let mut status = self.load(url).await?;
        if !self.asks_for_login(url, status, had_no_form).await? {
            return Ok(status);
        }
        self.sign_in().await?;
        // An app that keeps its login in memory would lose it if the page were loaded again.
        status = if is_same_page(&self.url().await?, url) { 200 } else { self.load(url).await? };
        if self.asks_for_login(url, status, had_no_form).await? {
            let message = format!("{url} asks for a login again after signing in");
            return Err(SiteFault::new(Cause::SignInFailed, message).into());
        }
        Ok(status)
    }

    async fn asks_for_login(&self, url: &Url, status: u16, had_no_form: bool) -> Result<bool> {
        let (here, identity) = (self.url().await?, &self.guard.access.identity);
        if is_login_address(url) {
            return Ok(false);
        } else if matches!(status, 401 | 403) || is_login_address(&here) {
            return Ok(true);
        }
        // A public site may have a login form on every page.
        let is_sent_away =
            !is_same_page(&here, url) && (identity.account.is_some() || identity.storage.is_some());
        Ok(self.password_form().await?.is_some_and(|form| {
            let is_known = self.login_fields.borrow().as_ref() == Some(&form.fields);
            is_sent_away || is_known || (had_no_form && speaks_of_login(&form.words))
        }))
    }

    async fn sign_in(&self) -> Result<()> {
        let (here, identity) = (self.url().await?, &self.guard.access.identity);
        let fault =
            |why: &str| SiteFault::new(Cause::SignInFailed, format!("{here} asks for a login: {why}")).into();
        let (account, form) = match (&identity.account, self.password_form().await?) {
            (Some(account), Some(form)) => (account, form),
            _ if identity.storage.is_some() => return Err(fault("the storage state does not sign in")),
            (Some(_), None) => return Err(fault("it has no form with one password field")),
            (None, _) => return Err(fault("no account is set")),
        };
        let signed_in = self.submit_login(account, form).await;
        self.guard.write_cause.set(WriteCause::NoAction);
        self.check_site()?;
        signed_in.map_err(|error| {
            if error.is::<Mistake>() { fault("the site did not accept the account") } else { error }
        })
    }

    async fn submit_login(&self, account: &Account, form: PasswordForm) -> Result<()> {
        self.work_login_form(Some(account)).await?;
        self.guard.write_cause.set(WriteCause::Login);
        self.press("Enter", 1).await?;
        self.settle().await?;
        self.guard.write_cause.set(WriteCause::Action);
        if self
            .password_form()
            .await?
            .is_some_and(|now| now.fields == form.fields || speaks_of_login(&now.words))
        {
            return Err(Mistake::new("The site did not accept the account.").into());
        }
        self.login_fields.replace(Some(form.fields));
        Ok(())
    }

    pub(super) async fn password_form(&self) -> Result<Option<PasswordForm>> {
        self.work_login_form(None).await
    }

    /// Describes the form, or fills it in if it is given an account.
    async fn work_login_form(&self, account: Option<&Account>) -> Result<Option<PasswordForm>> {
        let login = &self.guard.access.policy.login;
        let fields = json!({
            "usernameField": login.username_field,
            "passwordField": login.password_field,
            "username": account.map(|account| &account.username),
            "password": account.map(|account| &account.password),
        });
        let worked = self.call(include_str!("login.js"), fields).await;
        worked.map_err(|_| Mistake::new("The login form could not be filled in.").into())
    }
}

#[test]
fn a_login_is_told_by_its_address() {
    let is_login = |path: &str| is_login_address(&Url::parse(&format!("http://a.test{path}")).unwrap());
    assert!(
        ["/login", "/users/sign_in", "/#/signin", "/sso/start", "/wp-login.php"].into_iter().all(is_login)
    );
    assert!(
        !["/admin/auth/group/", "/blog-index", "/design-inbox", "/lessons?next=login"]
            .into_iter()
            .any(is_login)
    );
}
