// Drives Firefox over WebDriver BiDi for firefox.rs: each line of input is a command and its
// arguments, and each line of output is its result or its error.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const puppeteer = createRequire(`${process.env.BENCH_PUPPETEER}/`)("puppeteer-core");
const PATIENCE = 90_000;

const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath: process.env.BENCH_FIREFOX,
  timeout: PATIENCE,
  // The pages are files, and Firefox's own services must reach nobody.
  extraPrefsFirefox: { "network.dns.disabled": true, "network.proxy.type": 0 },
});
const [page] = await browser.pages();
page.setDefaultTimeout(PATIENCE);
const complaints = [];
page.on("pageerror", (error) => complaints.push(String(error)));
page.on("console", (message) => complaints.push(message.text()));

const commands = {
  // Puppeteer's own navigation can wait for ever after the page has gone back in its history.
  async open(url) {
    if (await page.evaluate("location.protocol !== 'file:'")) {
      await page.goto(url);
      return;
    }
    await page.evaluate((url) => {
      window.isOld = true;
      const isSamePage = url.split("#")[0] === location.href.split("#")[0];
      setTimeout(() => (isSamePage ? (history.pushState(null, "", url), location.reload()) : location.assign(url)));
    }, url);
    await commands.wait("!window.isOld && document.readyState === 'complete'");
  },
  resize: (width, height) => page.setViewport({ width, height }),
  async click(selector) {
    const [x, y] = await page.evaluate((selector) => {
      const target = document.querySelector(selector);
      target.scrollIntoView({ block: "center", inline: "nearest" });
      const box = target.getBoundingClientRect();
      return [box.left + box.width / 2, box.top + box.height / 2];
    }, selector);
    await page.mouse.click(x, y);
  },
  eval: (script) => page.evaluate(script),
  async wait(condition) {
    const deadline = Date.now() + PATIENCE;
    // A page that is being left gives an error.
    while (!(await page.evaluate(`Boolean(${condition})`).catch(() => false))) {
      if (Date.now() > deadline) {
        throw new Error(`never true; the page said: ${complaints}`);
      }
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  },
  complaints: () => complaints,
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...values] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ Ok: (await commands[name](...values)) ?? null }));
  } catch (error) {
    console.log(JSON.stringify({ Err: String(error) }));
  }
}
await browser.close();
