// Describes the page's login form, or gives null. It fills the form in if it is given the password.
({ usernameField, passwordField, username, password }) => {
  const visible = (root, selector) => [...root.querySelectorAll(selector)].filter((field) => field.checkVisibility());
  const secrets = visible(document, passwordField ?? "input[type=password]");
  // A form with several of these changes a password.
  if (secrets.length !== 1) return null;

  const [secret] = secrets;
  const usual = "input:is([type=text], [type=email], :not([type]))";
  const others = visible(secret.form ?? document, usernameField ?? usual);
  if (password === null) {
    const buttons = secret.form ? visible(secret.form, "button, [type=submit]") : [];
    const words = [location.pathname, location.hash, document.title, secret.autocomplete, secret.form?.getAttribute("action")];
    return {
      fields: [...others, secret].map(({ name, id, type }) => name || id || type).join(),
      words: [...words, ...buttons.map((button) => button.innerText || button.value)].join(" "),
    };
  }
  for (const [field, text] of [[others[0], username], [secret, password]]) {
    if (!field) continue;
    field.focus();
    field.select();
    document.execCommand("insertText", false, text);
  }
  return null;
};
