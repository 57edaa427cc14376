// One of the processes that scripts/test.js starts.
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe } from 'node:test';
import { pathToFileURL } from 'node:url';

function claim(path) {
  try {
    mkdirSync(path);
    return true;
  } catch (error) {
    if (error.code === 'EEXIST') return false;
    throw error;
  }
}

/** Runs one file after another, each unless another process has claimed it in `folder`. */
export async function runUnclaimed(folder, files) {
  const urls = files.map((file) => pathToFileURL(resolve(file)));
  for (const [index, url] of urls.entries()) {
    if (!claim(join(folder, `claim-${index}`))) continue;
    await import(url);
    // This is queued behind the file's tests, so it ends when they have.
    await describe(`end of ${files[index]}`);
  }
}
