// Draws docs/site.png: the demo's site in Chromium, wide and light beside narrow and dark.
import { join } from 'node:path';
import { launchBrowser, openTab, searchFor } from '../test/support/browser.js';
import { fakeClock, ROOT, User } from '../test/support/cli.js';

const HEIGHT = 560;
const [WIDE, NARROW, GAP] = [620, 340, 8];

process.env.TZ = 'UTC';
const user = new User();
const clock = fakeClock(Date.UTC(2027, 0, 5, 9));
await user.inProcess(['--demo', 'export', user.path('backup'), '--format', 'html'], { clock });
const browser = await launchBrowser();

const { page, open } = await openTab(browser, { viewport: { width: WIDE, height: HEIGHT } });
await open(user.path('backup', 'site', 'index.html'));
await searchFor(page, 'rollback in:incidents');
const shots = [await page.screenshot()];
await page.setViewportSize({ width: NARROW, height: HEIGHT });
await page.emulateMedia({ colorScheme: 'dark' });
await page.locator('#hits a').last().click();
await page.locator(':target').waitFor();
shots.push(await page.screenshot());

const sheet = await browser.newPage({ viewport: { width: WIDE + NARROW + 3 * GAP, height: HEIGHT + 2 * GAP } });
const images = shots.map((shot) => `<img src="data:image/png;base64,${shot.toString('base64')}">`).join('');
await sheet.setContent(`<body style="display:flex;gap:${GAP}px;margin:${GAP}px;background:#8c959f">${images}`);
await sheet.screenshot({ path: join(ROOT, 'docs', 'site.png') });
await browser.close();
user.remove();
