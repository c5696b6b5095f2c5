//! Signs in for the model, which never holds the password.

use anyhow::Result;
use serde_json::json;
use url::Url;

use super::{Mistake, Page};
use crate::agent::Account;
use crate::agent::guard::WriteCause;

impl Page<'_> {
    pub async fn login(&self) -> Result<()> {
        let access = self.guard.access;
        let account = access.identity.account.as_ref();
        let account = account.ok_or_else(|| Mistake::new("The operator has given no account."))?;
        let login = &access.policy.login;
        // The model chooses where the browser is, so it must not choose which form gets the password.
        let form = match &login.path {
            Some(path) => access.home.join(path)?,
            None => access.start.clone(),
        };
        let here = Url::parse(&self.address().await?)?;
        if login.path.is_none() || (here.origin(), here.path()) != (form.origin(), form.path()) {
            self.go(&form).await?;
            self.settle().await?;
        }
        if !self.shows_login_form().await? {
            return Err(Mistake::new("There is no login form. You may be signed in already.").into());
        }
        self.submit_login(account).await
    }

    pub(super) async fn shows_login_form(&self) -> Result<bool> {
        self.work_login_form(None).await
    }

    pub(super) async fn submit_login(&self, account: &Account) -> Result<()> {
        self.work_login_form(Some(account)).await?;
        self.guard.write_cause.set(WriteCause::Login);
        self.press("Enter", 1).await?;
        self.settle().await?;
        self.guard.write_cause.set(WriteCause::Action);
        if self.shows_login_form().await? {
            return Err(Mistake::new("The site did not accept the account.").into());
        }
        Ok(())
    }

    /// Says whether there is one, and fills it in if it is given an account.
    async fn work_login_form(&self, account: Option<&Account>) -> Result<bool> {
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
