// Opens the HTML from the disk in Chromium. One browser serves every test, and they share one site.
import assert from 'node:assert/strict';
import { cpSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { launchBrowser, needsBrowser, openTab, searchFor } from '../support/browser.js';
import { filesIn } from '../support/cli.js';
import { ANA, BEN, BOT, direct, history, message, SAM, shortIds, space } from '../support/data.js';
import { setUpBackup } from '../support/exports.js';
import { dice } from '../support/simulation.js';

// These run the program in this process.
process.env.TZ = 'UTC';

/** Each would show in the page, or ask for something, if it were taken for markup. Nothing listens on port 9. */
const HOSTILE = [
  '<script>alert(1)</script>',
  '</script><!--',
  '<img src="http://127.0.0.1:9/a" onerror=alert(1)>',
  '"><svg onload=alert(1)>',
  "' onfocus='alert(1)' autofocus='",
  '</title></style></pre></article><iframe src=a>',
  '<base href="http://127.0.0.1:9/"><meta http-equiv=refresh content="0;url=http://127.0.0.1:9/">',
  '&lt;b&gt;&#60;',
  '\u202e\u2028\u0000',
  '../../#?%zz\\',
  '$& $1 __proto__',
];
const HOSTILE_MARKUP = [
  '[a](javascript:alert(1))',
  '[b](data:text/html,<script>alert(1)</script>)',
  '<file:///etc/hosts|c>',
  '![d](http://127.0.0.1:9/d)',
  '[e](http://127.0.0.1:9/"onclick="alert(1))',
  '<chat-user data-user="users/1" data-display-name="&lt;img src=a&gt;"></chat-user>',
  ...['\n```\n', '`', '**', '\n> ', '\n- '],
];
const OUR_ELEMENTS =
  'html head meta title style body header footer main nav section h1 h2 h3 dl dt dd article p span small b bdi a time br ul li strong em s code pre mark blockquote table thead tbody tr th td';
const SEARCH_ELEMENTS = 'form div input button noscript script';
const OUR_ATTRIBUTES =
  'lang charset http-equiv content name id class href dir datetime rel data-of role hidden type placeholder aria-label aria-describedby aria-busy';

function hostileWorld() {
  const { pick, between } = dice(Number(process.env.HOSTILE_SEED ?? 1));
  const mix = (parts) => Array.from({ length: between(1, 5) }, () => pick(parts)).join(pick(['', ' ']));
  const [name, body] = [() => mix(HOSTILE), () => `hostile ${mix([...HOSTILE, ...HOSTILE_MARKUP])}`];
  const files = () => [{ filename: name(), driveFileId: name() }, { mimeType: name() }];
  const generated = Array.from({ length: 80 }, (_, at) =>
    message(at < 70 ? 'H' : 'HD', `x${at}`, at, {
      replyTo: at % 2 && at < 70 ? 'x0' : undefined,
      plaintextBody: body(),
      sender: { userId: `users/${at}`, displayName: name(), email: name() },
      attachments: files(),
      reactionSummaries: [{ emoji: name(), count: name() }],
      quotedMessageMetadata: {
        quoteType: pick(['REPLY', 'FORWARD']),
        sender: name(),
        plaintextBody: body(),
        attachments: files(),
        forwardedMetadata: { conversationDisplayName: name() },
      },
    }),
  );
  const whole = HOSTILE.slice(0, 8).map((text, at) =>
    message('H', `w${at}`, 100 + at, {
      plaintextBody: `hostile \`${text}\``,
      sender: { ...ANA, userId: `users/w${at}`, displayName: text },
      attachments: [{ filename: text }],
    }),
  );
  const oddId = { ...message('H', 'odd', 200), messageId: `spaces/H/messages/${HOSTILE[3]}`, plaintextBody: 'hostile' };
  return { conversations: [space('H', HOSTILE.join('')), direct('HD')], messages: [...generated, ...whole, oddId] };
}

/** A few of these fill a page, and so the site has many files for the search to merge. */
const LARGE = { plaintextBody: 'pad', fieldOfTheFuture: 'x'.repeat(28_000) };

function world() {
  const hostile = hostileWorld();
  const texts = {
    accents: 'Le CŒUR de la STRAẞE, au Café',
    arabic: 'قرأ أحمد الكتاب\nand then English\n> שלום',
    wide: `${'x'.repeat(300)}\n\`\`\`\n${'y'.repeat(300)}\n\`\`\``,
    marks: 'rm out/*.o, **bo**ld and <chat-user data-user="users/102"></chat-user>',
    layout: '> quoted\n>\n> - item\n\n1. one\n2. two\n\n```js\n  a < b\n\nc\n```',
    edited: 'I approve',
    removed: 'quokka',
    last: 'the end',
  };
  return {
    conversations: [space('A', 'Ops'), space('B', 'Équipe'), space('T', 'Texts'), ...hostile.conversations],
    messages: [
      ...history(1, 300, ['A', 'B']).map((one, at) => (at % 5 ? one : { ...one, ...LARGE })),
      ...Object.entries(texts).map(([id, plaintextBody], at) => message('T', id, at, { plaintextBody, sender: SAM })),
      message('T', 'late', 500, { replyTo: 'accents', sender: BEN, attachments: [{ filename: 'Résumé.pdf' }] }),
      message('T', 'alert', 600, { sender: BOT }),
      ...hostile.messages,
    ],
  };
}

/** Runs in the page. */
function describePage() {
  const all = [...document.querySelectorAll('*')];
  return {
    elements: [...new Set(all.map(({ localName }) => localName))],
    attributes: [...new Set(all.flatMap((element) => element.getAttributeNames()))],
    links: [...document.links].map(({ href }) => href),
    scripts: document.scripts.length,
    metas: document.querySelectorAll('meta').length,
    text: document.querySelector('main').textContent,
    isTooWide: document.documentElement.scrollWidth > innerWidth,
  };
}

const hitsOn = (page) =>
  page.locator('#hits a').evaluateAll((links) => links.map(({ hash }) => hash.split('.').at(-1)));

test('in a browser', needsBrowser, async (t) => {
  const [browser, rig] = await Promise.all([launchBrowser(), setUpBackup(t, world())]);
  t.after(() => browser.close());
  const { user, backUp, offline, search } = rig;
  await backUp();
  rig.world.messages.find(({ messageId }) => messageId.endsWith('.edited')).plaintextBody = 'I do NOT';
  rig.world.remove('spaces/T/messages/removed.removed');
  assert.equal((await backUp('--refresh', '--format', 'html')).code, 0);
  const site = user.path('out', 'site');
  const front = join(site, 'index.html');
  const texts = filesIn(site).find((path) => /texts-\w+.2026-03\.html$/.test(path));

  async function saved(...args) {
    const path = user.path(`${args[0]}.html`);
    writeFileSync(path, (await offline(...args, '--all', '--format', 'html')).stdout);
    return path;
  }

  /** A test in a tab of its own, in which nothing may go wrong or be asked for from outside the user's folder. */
  const inTab = (name, options, work) =>
    t.test(name, async () => {
      const tab = await openTab(browser, options);
      await work(tab);
      assert.deepEqual(tab.faults, []);
      assert.ok(tab.requests.length > 0);
      for (const url of tab.requests) assert.ok(url.startsWith(pathToFileURL(user.home).href), url);
      await tab.page.close();
    });

  await inTab('a hit leads to its message, and Back to the hits, all by keyboard', {}, async ({ page, open }) => {
    await open(front);
    await page.keyboard.press('Tab');
    await page.keyboard.type('coeur strasse\n');
    assert.deepEqual(await page.locator('#hits article').locator('mark').first().textContent(), 'CŒUR');
    for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    assert.match(await page.locator('article:target').innerText(), /Sam Rivera\nsam@example.com[\s\S]*STRAẞE/);
    assert.equal(
      await page.locator(':target .chat').getAttribute('href'),
      'https://chat.google.com/room/T/accents/accents',
    );
    await page.goBack();
    await page.getByText('1 message found').waitFor();
  });

  await inTab(
    'the search finds what the command does, newest first',
    { timezoneId: 'Asia/Tokyo' },
    async ({ page, open }) => {
      await open(front);
      for (const query of [
        ...[
          'cafe latency',
          'احمد',
          'کتاب',
          '了解',
          'out/*.o',
          'bold "@ben okafor"',
          'approve',
          'resume',
          'file:resume',
        ],
        ...['is:edited OR is:removed', 'deploy OR "test plan" -today', 'from:ben@example.com in:equipe rollout'],
        ...[
          'pad after:2026-02-28',
          'pad before:2026-02-28',
          'is:dm',
          'has:link notes',
          'is:reply in:texts',
          'from:me in:texts',
          'from:apps',
        ],
      ]) {
        const expected = shortIds((await search(query)).json.messages);
        assert.ok(expected.length > 0, query);
        assert.match(await searchFor(page, query), new RegExp(`^${expected.length} messages? found`), query);
        assert.deepEqual(await hitsOn(page), expected, query);
      }

      const many = shortIds((await search('the in:ops OR the in:equipe')).json.messages);
      await searchFor(page, 'the in:ops OR the in:equipe');
      assert.deepEqual(await hitsOn(page), many.slice(0, 100));
      const more = page.getByRole('button', { name: 'Show more' });
      while (await more.isVisible()) await more.click();
      assert.deepEqual(await hitsOn(page), many);
      assert.equal(await searchFor(page, 'prostration'), 'No messages found.');
      assert.match(await searchFor(page, 'is:unread'), /cannot search by is:unread/);
      assert.match(await searchFor(page, 'after:monday'), /a date such as/);
      await page.getByRole('searchbox').fill('');
      await page.getByRole('link', { name: 'Équipe', exact: true }).waitFor();
    },
  );

  await inTab('hits show while it goes on, and a file that cannot be read is told of', {}, async (tab) => {
    const { page, open, faults } = tab;
    const copy = user.path('copy');
    cpSync(site, copy, { recursive: true });
    const [missing, cut] = filesIn(copy).filter((path) => /ops-\w+.search-\d\.js$/.test(path));
    rmSync(missing);
    truncateSync(cut, 100);
    await open(join(copy, 'index.html'));
    await page.evaluate(() => {
      const note = () =>
        Object.assign(window, {
          saidAtFirstHit: window.saidAtFirstHit ?? document.querySelector('#status').textContent,
        });
      new MutationObserver(note).observe(document.querySelector('#hits'), { childList: true });
    });
    assert.match(await searchFor(page, 'e'), /incomplete: 2 files of this site could not be read/);
    assert.match(await page.evaluate(() => window.saidAtFirstHit), /^Searching/);
    assert.equal(faults.splice(0).length, 2);
  });

  await inTab('hostile bodies, names and file names stay text', {}, async ({ page, open }) => {
    async function assertHarmless(isFront) {
      const { elements, attributes, links, scripts, metas, text } = await page.evaluate(describePage);
      const allowed = `${OUR_ELEMENTS} ${isFront ? SEARCH_ELEMENTS : ''}`.split(' ');
      assert.deepEqual(
        elements.filter((name) => !allowed.includes(name)),
        [],
        page.url(),
      );
      assert.deepEqual(
        attributes.filter((name) => !OUR_ATTRIBUTES.split(' ').includes(name)),
        [],
        page.url(),
      );
      assert.deepEqual([scripts, metas], [isFront ? 2 : 0, 5]);
      const home = pathToFileURL(user.home).href;
      assert.deepEqual(
        links.filter((href) => !/^(https?|mailto):/.test(href) && !href.startsWith(home)),
        [],
      );
      assert.doesNotMatch(text, /[\u202e\u2028\0]/);
      return text;
    }
    const assertHasAll = (text) =>
      assert.deepEqual(
        HOSTILE.slice(0, 8).filter((one) => text.split(one).length < 3),
        [],
      );

    const pages = filesIn(site).filter((path) => /(script|dm)-.*\.html$/.test(path));
    assert.equal(pages.length, 4);
    const lists = [await saved('read', 'spaces/H'), await saved('threads', 'hostile', '--full')];
    lists.push(await saved('messages', `hostile OR "${HOSTILE[0]}"`));
    for (const path of [...pages, ...lists]) {
      await open(path);
      const text = await assertHarmless(false);
      if (lists.includes(path)) assertHasAll(text);
    }
    await open(front);
    await assertHarmless(true);
    assert.match(await searchFor(page, `hostile OR "${HOSTILE[0]}"`), /^89 messages/);
    assertHasAll(await assertHarmless(true));
    await page.locator('#hits a').first().click();
    assert.match(await page.locator('article:target').innerText(), /hostile$/);
  });

  await t.test("a page's policy stops what our escaping might let through", async () => {
    const { page, open, faults } = await openTab(browser);
    const inserted = '<script>alert(1)</script><style>*{color:red}</style><img src="http://127.0.0.1:9/a">';
    for (const path of [front, texts]) {
      writeFileSync(user.path('altered.html'), readFileSync(path, 'utf8').replace('<main>', `<main>${inserted}`));
      await open(user.path('altered.html'));
      assert.deepEqual(
        faults.splice(0).map((text) => /Content Security Policy/.test(text)),
        [true, true, true],
      );
    }
    await page.close();
  });

  const phone = { javaScriptEnabled: false, viewport: { width: 320, height: 600 } };
  await inTab(
    'it reads on a phone with no script, light or dark, in either direction',
    phone,
    async ({ page, open }) => {
      await open(front);
      assert.equal(await page.getByRole('searchbox').isVisible(), false);
      for (const name of ['Texts', 'March 2026']) {
        assert.equal((await page.evaluate(describePage)).isTooWide, false);
        await page.getByRole('link', { name, exact: true }).click();
        await page.waitForLoadState();
      }
      assert.equal((await page.evaluate(describePage)).isTooWide, false);
      const styles = (selector, name) =>
        page.locator(selector).evaluateAll((all, key) => all.map((one) => getComputedStyle(one)[key]), name);
      assert.deepEqual(await styles('[id$=arabic] > :not(header)', 'direction'), ['rtl', 'ltr', 'rtl']);
      assert.deepEqual(await page.locator('[id$=layout] blockquote p').allTextContents(), ['quoted', '', '- item']);
      assert.equal(await page.locator('[id$=layout] pre').textContent(), '  a < b\n\nc');
      assert.deepEqual(await page.locator('.tag').allTextContents(), ['Edited', 'Removed']);

      const background = async (media) => page.emulateMedia(media).then(() => styles('body', 'backgroundColor'));
      const light = await background({ colorScheme: 'light' });
      assert.notDeepEqual(await background({ colorScheme: 'dark' }), light);
      assert.deepEqual(await background({ media: 'print' }), light);
      assert.deepEqual(await styles('nav', 'display'), ['none', 'none']);
    },
  );

  await inTab(
    'a list shows at its top whether it is whole, also if the file is cut short',
    {},
    async ({ page, open }) => {
      const path = await saved('read', 'Texts');
      const warning = () => page.evaluate(() => getComputedStyle(document.querySelector('header'), '::after').content);
      await open(path);
      const [footer, main] = await Promise.all(['footer', 'main'].map((name) => page.locator(name).boundingBox()));
      assert.ok(footer.y < main.y);
      assert.equal(await warning(), 'none');
      truncateSync(path, readFileSync(path).lastIndexOf('<article'));
      await open(path);
      assert.match(await warning(), /cut short/);
    },
  );
});
