//! What a test does in either browser.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub trait Browser {
    /// Loads a page afresh, also if only its fragment is new.
    fn open(&self, path: &str);
    fn resize(&self, width: i64, height: i64);
    /// A real click.
    fn click(&self, selector: &str);
    fn eval<T: DeserializeOwned>(&self, script: &str) -> T;
    /// The page may be replaced meanwhile.
    fn wait(&self, condition: &str);

    /// The text of every visible element that matches, with single spaces.
    fn texts(&self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        let texts: Vec<String> = self
            .eval(&format!("{all}.filter((node) => node.checkVisibility()).map((node) => node.textContent)"));
        texts.iter().map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
    }

    fn choose(&self, filter: &str, value: &str) {
        let taken: String = self.eval(&format!(
            "{{
                const field = document.querySelector('[name={filter}]');
                field.value = {};
                field.dispatchEvent(new Event('input', {{ bubbles: true }}));
                field.value
            }}",
            json!(value)
        ));
        assert_eq!(taken, value, "the {filter} filter does not offer it");
    }

    fn wait_for_case(&self, id: &str) {
        self.wait(&format!("document.querySelector('#about a')?.textContent === {}", json!(id)));
        self.wait("document.getElementById('picture').complete");
    }

    fn reload(&self) {
        self.eval::<Value>("window.isOld = true; setTimeout(() => location.reload()); null");
        self.wait("!window.isOld && document.readyState === 'complete'");
    }

    /// Follows a link to another page, and comes back.
    fn leave_and_return(&self, link: &str) {
        let here = json!(self.eval::<String>("location.pathname"));
        self.click(link);
        self.wait(&format!("location.pathname !== {here} && document.readyState === 'complete'"));
        self.eval::<Value>("setTimeout(() => history.back()); null");
        self.wait(&format!("location.pathname === {here} && document.readyState === 'complete'"));
    }
}
