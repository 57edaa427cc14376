import type { HitFinder } from '../model/query/hits.ts';
import type { ShownMessage } from '../model/records.ts';
import type { View } from '../output/printer.ts';
import { Outline, type Placement } from '../output/render/outline.ts';
import { Painter } from '../output/render/painter.ts';
import { hangFor, type TranscriptParts, transcriptParts } from '../output/render/transcript.ts';
import type { Scene } from './view.ts';

/** The commands' own transcript, for a pane that draws any one message without those before it. */
export interface Drawer {
  parts: TranscriptParts;
  /** The indent of a message's text. */
  hang: string;
  place(message: ShownMessage, previous: ShownMessage | undefined): Placement;
}

export function drawerOf(
  scene: Scene,
  width: number,
  kind: Pick<View, 'transcript' | 'flat' | 'inbox'>,
  findHits?: HitFinder,
): Drawer {
  const terminal = { ...scene.terminal, width };
  const view: View = {
    ...kind,
    key: 'messages',
    format: 'table',
    terminal,
    labels: scene.client.labels,
    nowMs: scene.now(),
  };
  return {
    parts: transcriptParts(view, new Painter(terminal, findHits), false),
    hang: hangFor(width),
    place(message, previous) {
      const outline = new Outline(view);
      if (previous) outline.place(previous);
      return outline.place(message);
    },
  };
}
