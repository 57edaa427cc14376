import type { Client } from '../chat/client.ts';
import type { Workspace } from '../chat/live/workspace.ts';
import type { ShownMessage } from '../model/records.ts';
import type { Painter } from '../output/render/painter.ts';
import type { Terminal } from '../output/terminal.ts';
import type { Status } from './status.ts';

/** What every part of the screen works with. */
export interface Scene {
  client: Client;
  workspace: Workspace;
  status: Status;
  terminal: Terminal;
  painter: Painter;
  now(): number;
  /** Lets work go on while keys are answered. A failure goes to the status line, and the screen is drawn anew. */
  background(work: Promise<unknown>): void;
}

/** One place for the cursor. */
export interface Item {
  message: ShownMessage;
  /** The rest of its thread, folded away. */
  replies?: ShownMessage[];
}

export interface Drawn {
  /** Headings and the like, which the cursor's mark does not run along. */
  above: string[];
  body: string[];
}

/** The contents of a pane of messages. */
export interface View {
  readonly title: string;
  readonly note: string;
  /** The same array until something changes. */
  readonly items: Item[];
  /** When it was last known to be current. */
  readonly updatedMs: number | undefined;
  /** Whether its end is where new messages come, in order of time. */
  readonly isAtPresent: boolean;
  /** Whether what is new can come before its first item, and should then be seen. */
  readonly hasNewsAtTop?: boolean;
  draw(index: number, width: number): Drawn;
  /** What stands after the last item, or alone if there is none. */
  ending(width: number): string[];
  /** The cursor has come near the start or the end. */
  loadMore(end: 'start' | 'end'): void;
  reload(): void;
}
