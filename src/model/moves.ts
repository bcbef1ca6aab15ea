/** The user put a checkpoint into a run, which may be a new one, after another or at its start. */
export interface Move {
  readonly id: string;
  readonly run: string;
  readonly after: string | null;
}
