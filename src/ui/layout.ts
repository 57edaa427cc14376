import { type Component, HStack } from '@earendil-works/pi-tui';
import { span } from '../model/body/rich-text.ts';
import type { Painter } from '../output/render/painter.ts';
import type { Navigator } from './navigator.ts';
import type { Pane } from './pane.ts';
import { fitted } from './text.ts';

/** The columns that it takes to show the conversations beside the messages, and a thread beside those. */
const ROOM_FOR = { sidebar: 76, thread: 124 };

export interface PaneSetting {
  painter: Painter;
  /** False while the keys go to the editor, a query or a dialog. */
  hasKeys: boolean;
  isWatched: boolean;
}

const fixed = (lines: string[]): Component => ({ render: () => lines, invalidate() {} });

/** Exactly `height` lines: the panes side by side, or in each other's place where the screen is narrow or zoomed. */
export function renderPanes(navigator: Navigator, width: number, height: number, setting: PaneSetting): string[] {
  const { painter, hasKeys, isWatched } = setting;
  const { focus, main, thread, sidebar } = navigator;
  for (const pane of navigator.panes) pane.isWatched = false;
  const filled = (lines: string[]): string[] => Array.from({ length: height }, (_, row) => lines[row] ?? '');
  const conversations = (room: number): string[] => sidebar.render(room, height, hasKeys && focus === 'sidebar');
  function messages(pane: Pane, room: number): string[] {
    const { title, note } = pane.view;
    const heading = painter.paint([span('  '), span(title, 'place', 'strong'), span(`  ${note}`, 'faint')]);
    const isFocused = hasKeys && focus !== 'sidebar' && pane === navigator.active;
    return [
      fitted(heading, room),
      ...pane.render(painter, room - 1, Math.max(1, height - 1), isFocused, isWatched && height > 1),
    ];
  }

  if (width < ROOM_FOR.sidebar || navigator.isZoomed)
    return filled(focus === 'sidebar' ? conversations(width) : messages(navigator.active, width));
  const left = Math.min(32, Math.max(22, Math.round(width / 5)));
  const rest = width - left - 1;
  const half = (rest - 1) >> 1;
  const columns: [number, string[]][] =
    thread && width >= ROOM_FOR.thread
      ? [
          [rest - 1 - half, messages(main, rest - 1 - half)],
          [half, messages(thread, half)],
        ]
      : [[rest, messages(navigator.active, rest)]];
  const border = { component: fixed(Array<string>(height).fill(painter.paint([span('│', 'faint')]))), basis: 1 };
  const stack = new HStack([
    { component: fixed(conversations(left)), basis: left },
    ...columns.flatMap(([basis, lines]) => [border, { component: fixed(lines), basis }]),
  ]);
  return stack.render(width);
}
