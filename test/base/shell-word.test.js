import assert from 'node:assert/strict';
import { test } from 'node:test';
import { shellWord } from '../../src/base/text.ts';

// This gives the file a process of its own: see scripts/test.js.
Object.defineProperty(process, 'platform', { value: 'win32' });

test('on Windows, a word is quoted so that neither cmd.exe nor PowerShell runs any of it', () => {
  delete process.env.MSYSTEM;
  const words = [
    ['C:\\backups\\chat', 'C:\\backups\\chat'],
    ['ana@example.com', 'ana@example.com'],
    ['', '""'],
    ['@team', '"@team"'],
    ['a,b', '"a,b"'],
    ["Ana's R&D", `"Ana's R&D"`],
    ['100% done', '"100% done"'],
    ['C:\\my chats\\', '"C:\\my chats\\\\"'],
    ['" & ver & "', '""" & ver & """'],
    ['a\\"b', '"a\\\\""b"'],
    ['$(ver) `n', '"`$(ver) ``n"'],
    ['”; ver; “', '"`”; ver; `“"'],
    ['%Path%', '"`%Path`%"'],
  ];
  for (const [value, word] of words) assert.equal(shellWord(value), word);
});

test('in Git Bash, a word is quoted as on Linux', () => {
  process.env.MSYSTEM = 'MINGW64';
  assert.equal(shellWord('$(ver) "x"'), `'$(ver) "x"'`);
});
