// A backup's site: how long it takes to write and to update, and to open and search in Chromium.
import assert from 'node:assert/strict';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { launchBrowser, openTab } from '../support/browser.js';
import { filesIn } from '../support/cli.js';
import { World } from '../support/world/world.js';
import { madeUpArchive } from './made-up-archive.js';
import { chatmcp, printTable, time, withServer } from './measure.js';

const SEED = Number(process.env.BENCH_SEED ?? Math.floor(Math.random() * 10_000));
const SIZES = (process.env.BENCH_SIZES ?? '100000,1000000').split(',').map(Number);
const QUERIES = {
  'Half of all': 'deploy',
  'One in 100': 'kafka',
  'A phrase': '"connection pool"',
  'A rare word': 'zeppelin',
  'An absent word': 'prostration',
};
const ROUNDS = 3;
/** A search of more than this takes long enough to be timed once. */
const LARGE = 100_000;

const seconds = (ms) => (ms === undefined ? '' : (ms / 1000).toFixed(2));
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Runs in the page. The times are from the press of the button. */
function timedSearch(query) {
  const [status, hits, input] = ['status', 'hits', 'query'].map((id) => document.getElementById(id));
  const start = performance.now();
  let first;
  const painted = () => requestAnimationFrame(() => setTimeout(() => (first ??= performance.now() - start)));
  new MutationObserver(() => hits.firstChild && painted()).observe(hits, { childList: true });
  return new Promise((resolve) => {
    new MutationObserver(() => {
      if (status.ariaBusy !== 'false' || !status.textContent) return;
      const end = performance.now() - start;
      setTimeout(() => resolve({ first, end, said: status.textContent }), 100);
    }).observe(status, { childList: true });
    input.value = query;
    input.form.requestSubmit();
  });
}

async function inBrowser(site, oneFile, size) {
  const browser = await launchBrowser();
  async function inNewTabs(path, work) {
    const results = [];
    for (let round = size > LARGE ? 1 : ROUNDS; round > 0; round--) {
      const { page, open } = await openTab(browser);
      const start = performance.now();
      await open(path);
      await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
      results.push({ opened: performance.now() - start, ...(await work?.(page)) });
      await page.close();
    }
    return results;
  }

  try {
    const front = `${site}/index.html`;
    const pages = filesIn(site).filter((path) => path.endsWith('.html') && path !== front);
    const largest = pages.reduce((a, b) => (statSync(a).size > statSync(b).size ? a : b));
    const opening = { 'the front page': front, 'the largest page': largest, 'a list as one file': oneFile };
    const rows = [];
    for (const [name, path] of Object.entries(opening)) {
      const opened = median((await inNewTabs(path)).map((one) => one.opened));
      const messages = readFileSync(path, 'utf8').split('<article').length - 1;
      rows.push([`Opening ${name}`, '', seconds(opened), messages || '']);
    }
    for (const [name, query] of Object.entries(QUERIES)) {
      const results = await inNewTabs(front, (page) => page.evaluate(timedSearch, query));
      assert.match(results[0].said, /found[^.]*\.$/);
      const [first, end] = ['first', 'end'].map((key) => median(results.map((one) => one[key])));
      rows.push([name, seconds(first), seconds(end), /^[\d,]+/.exec(results[0].said)?.[0] ?? 0]);
    }
    const title = `${size.toLocaleString('en')} messages in Chromium ${browser.version()}`;
    printTable(title, ['Step', 'First hits, s', 'End, s', 'Messages'], rows);
  } finally {
    await browser.close();
  }
}

function siteOf(size) {
  return withServer({}, async (server, user) => {
    const { add, conversations } = madeUpArchive(user.path('backup'), size, SEED);
    server.world = new World({ conversations });
    const site = user.path('backup', 'site');
    const stamps = () => new Set(filesIn(site).map((path) => `${path} ${statSync(path).mtimeMs}`));
    const rows = [];
    async function job(name, ...flags) {
      const before = stamps();
      const { ms, mib } = await time(user, chatmcp('export', 'backup', ...flags), { weigh: true });
      rows.push([name, seconds(ms), mib.toFixed(0), [...stamps()].filter((stamp) => !before.has(stamp)).length]);
    }

    await job('Writing the index and the site', '--format', 'html');
    await job('Nothing new');
    for (let round = 0; round < ROUNDS; round++) {
      add(100);
      await job('100 new messages');
    }
    const megabytes = filesIn(site).reduce((sum, path) => sum + statSync(path).size, 0) / 1e6;
    const title = `The site of ${size.toLocaleString('en')} messages (seed ${SEED}, ${megabytes.toFixed(0)} MB)`;
    printTable(title, ['`export`', 'Seconds', 'Peak MiB', 'Files written'], rows);
    const list = await time(user, chatmcp('messages', '-n', '5000', '--archive', 'backup', '--format', 'html'));
    writeFileSync(user.path('list.html'), list.output());
    await inBrowser(site, user.path('list.html'), size);
  });
}

export async function site() {
  for (const size of SIZES) await siteOf(size);
}
