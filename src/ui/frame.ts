import { compositeTuiLine } from '@earendil-works/pi-tui';
import { line, span } from '../model/body/rich-text.ts';
import type { Painter } from '../output/render/painter.ts';
import type { Composer } from './composer.ts';
import type { Controls } from './controls.ts';
import { type Dialog, framed } from './dialogs.ts';
import { renderPanes } from './layout.ts';
import { ResultsView } from './list-views.ts';
import type { Navigator } from './navigator.ts';
import type { SearchBox } from './search-box.ts';
import type { Scene } from './view.ts';

const SMALLEST = { width: 30, height: 8 };
const WIDEST_DIALOG = 72;
const APPROVAL_WAITS = 'Google Chat waits for your approval. Esc shows the question.';

/** All that a frame is drawn from. */
export interface Parts {
  scene: Scene;
  navigator: Navigator;
  composer: Composer;
  searchBox: SearchBox;
  controls: Controls;
  dialog: Dialog | undefined;
  isApprovalWaiting: boolean;
  /** What the status line says where the data is not live. */
  source: string | undefined;
  ageMs: number | undefined;
}

function hintsFor({ scene, navigator, composer, searchBox }: Parts): string[] {
  if (composer.draft) return [];
  if (searchBox.isOpen) return ['words, "a phrase", OR, from: in: after: has:link'];
  const { view } = navigator.main;
  const hints = ['? keys'];
  if (navigator.isZoomed) hints.push('z all panes');
  if (composer.unsent.length > 0) hints.push('e draft');
  if (!scene.workspace.isLive) hints.push('/ search', 'Enter open');
  else if (view instanceof ResultsView && view.kind !== 'search') hints.push('r reply', 'd done', 's later', 'u undo');
  else hints.push('n next', 'r reply', 'm mark read', 's later', 'A mark all', '/ search');
  return [...hints, 'q quit'];
}

function bottomOf(parts: Parts, width: number): string[] {
  const { painter, client, workspace, status } = parts.scene;
  const { source, ageMs } = parts;
  const { reply, write } = parts.controls.targets;
  return [
    ...parts.composer.render(width, [reply ?? [], write ?? []].flat()),
    ...parts.searchBox.render(width),
    ...painter.indented(parts.isApprovalWaiting ? [line(span(APPROVAL_WAITS, 'bad', 'strong'))] : [], ' ', width),
    ...status.render(painter, width, {
      source,
      ageMs,
      requests: source ? undefined : client.requestsMade,
      hints: hintsFor(parts),
      problem: workspace.problem,
      heldBackMs: workspace.heldBackMs,
    }),
  ];
}

function withDialog(painter: Painter, lines: string[], dialog: Dialog, width: number): string[] {
  const boxWidth = width < WIDEST_DIALOG + 4 ? width : WIDEST_DIALOG;
  const box = framed(painter, dialog, boxWidth, lines.length);
  const [top, left] = [Math.max(0, Math.floor((lines.length - box.length) / 3)), (width - boxWidth) >> 1];
  return lines.map((text, row) =>
    box[row - top] ? compositeTuiLine(text, box[row - top] ?? '', left, boxWidth, width) : text,
  );
}

/** The whole screen: the panes, what stands below them, and any dialog on top. */
export function renderFrame(parts: Parts, width: number, height: number): string[] {
  if (width < SMALLEST.width || height < SMALLEST.height) return ['Too small'];
  const { scene, navigator, composer, searchBox, dialog } = parts;
  const bottom = bottomOf(parts, width);
  navigator.sidebar.drafted = new Set(composer.unsent.map(({ place }) => place.conversationId));
  const panes = renderPanes(navigator, width, Math.max(0, height - bottom.length), {
    painter: scene.painter,
    hasKeys: !dialog && !composer.draft && !searchBox.isOpen,
    isWatched: !dialog,
  });
  const lines = [...panes, ...bottom].slice(0, height);
  return dialog ? withDialog(scene.painter, lines, dialog, width) : lines;
}
