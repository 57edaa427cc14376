// Debian's Chromium, kept from making any request of its own, and unable to reach any host.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';

const CHROMIUM = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, 'chromium'))
  .find((path) => existsSync(path));

const OFFLINE = [
  '--host-resolver-rules=MAP * ~NOTFOUND',
  '--no-proxy-server',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-client-side-phishing-detection',
  '--safebrowsing-disable-auto-update',
  '--disable-domain-reliability',
  '--no-pings',
];

export const needsBrowser = { skip: !CHROMIUM && 'needs chromium' };

export async function launchBrowser() {
  const { chromium } = await import('playwright-core');
  return chromium.launch({ executablePath: CHROMIUM, args: OFFLINE });
}

/** A tab, with the address of all that it asks for, and its errors, dialogs and breaches of the page's policy. */
export async function openTab(browser, options) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(20_000);
  const [requests, faults] = [[], []];
  page.on('request', (request) => requests.push(request.url()));
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => faults.push(message.text()));
  page.on('dialog', (dialog) => {
    faults.push(`dialog: ${dialog.message()}`);
    dialog.dismiss();
  });
  return { page, requests, faults, open: (path) => page.goto(pathToFileURL(path).href) };
}

/** Searches from the front page by keyboard, and gives what it says at the end. */
export async function searchFor(page, query) {
  const status = page.locator('#status');
  await status.evaluate((element) => element.replaceChildren());
  await page.getByRole('searchbox').fill(query);
  await page.keyboard.press('Enter');
  return page.locator('#status[aria-busy=false]:not(:empty)').textContent();
}
