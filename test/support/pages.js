// Reads our HTML by patterns, for tests that need no browser.
const ENTITIES = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"', '&#39;': "'" };

export const textOf = (html) =>
  html
    .replace(/<(style|script)[\s\S]*?<\/\1>|<[^>]*>/g, '')
    .replace(/&(amp|lt|gt|quot|#39);/g, (found) => ENTITIES[found]);

/** What a page says of itself, by name. */
export const factsOf = (html) =>
  Object.fromEntries(
    [...html.matchAll(/<dt>(.*?)<\/dt><dd>(.*?)<\/dd>/g)].map(([, name, value]) => [name, textOf(value)]),
  );

/** The short IDs of its messages, in order. */
export const shownIn = (html) => [...html.matchAll(/<article id="[^"]*\.([^".]+)"/g)].map(([, id]) => id);
