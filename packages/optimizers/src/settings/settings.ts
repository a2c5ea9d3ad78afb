import { checkOptions, invalidArgument, isRecord, NodegradError } from "@nodegrad/base/internal";
import { dependOn } from "@nodegrad/tensor/internal";
import { type Clipping, clipNorm } from "./clip-groups.js";
import { floatDType, scaling, toggle } from "./rules.js";
import { formatSelection, requireMatch, type Selection, selectionOf, selects } from "./selector.js";
import type { Commit, Json, Rule, Setting } from "./setting.js";

type Rules = Readonly<Record<string, Rule>>;
type Options = Readonly<Record<string, unknown>>;

/** What options an optimizer takes. */
export interface Schema {
  /** Those that a group may set too. */
  readonly perParameter: Rules;
  readonly global?: Rules;
  /** Throws if one parameter's options contradict one another. `isInitial` is false for a replacement. */
  check?(where: string, options: Options, isInitial: boolean): void;
}

const COMMON: Rules = {
  lossScaling: scaling({ expected: "a finite number other than 0", accepts: (x) => Math.fround(x) !== 0 }),
  clipNorm,
  lazy: toggle,
  accumulatorDType: floatDType,
};

interface Group {
  readonly selection: Selection;
  readonly settings: Map<string, Setting>;
}

/** Runs one check. `set` stops at the first that throws, and `loadState` lists them all. */
export type Attempt = (check: () => void) => void;

/** An optimizer's options: one value of each, and others for groups of parameters. */
export class Settings {
  readonly #schema: Schema;
  readonly #defaults = new Map<string, Setting>();
  readonly #groups: Group[] = [];
  /** For each parameter seen so far, the groups that it is in. */
  readonly #memberships = new Map<string, readonly Group[]>();

  constructor(where: string, schema: Schema, options: Options) {
    const rules = { ...schema.perParameter, ...schema.global, ...COMMON };
    checkOptions(where, options, [...Object.keys(rules), "groups"]);
    this.#schema = schema;
    for (const [name, rule] of Object.entries(rules)) this.#defaults.set(name, rule(where, name, options[name]));
    for (const { selection, values } of this.#parseGroups(where, options.groups)) {
      const made = values.map(([name, value]) => [name, this.#make(where, selection, name, value)] as const);
      this.#groups.push({ selection, settings: new Map(made) });
    }
    this.#checkAll(where, new Map(), true);
  }

  get clipping(): Clipping {
    return this.get("clipNorm").given as Clipping;
  }

  /** The optimizer's own setting, which holds wherever no group has another. */
  get(name: string): Setting {
    return this.#defaults.get(name) as Setting;
  }

  /** The settings of one parameter. Where groups overlap, the later one wins. */
  of(where: string, path: string): ReadonlyMap<string, Setting> {
    dependOn(this, "groups", () => this.#groups.map(({ settings }) => settings));
    let groups = this.#memberships.get(path);
    if (groups === undefined) {
      groups = this.#groups.filter(({ selection }) => selects(selection, path));
      this.#check(where, groups, new Map(), false);
      this.#memberships.set(path, groups);
    }
    return new Map([this.#defaults, ...groups.map(({ settings }) => settings)].flatMap((map) => [...map]));
  }

  /** Every path and pattern must name one of these parameters, or one seen before. */
  requireMatches(where: string, paths: Iterable<string>): void {
    const { clipping } = this;
    const clipped = Array.isArray(clipping) ? clipping.map(({ parameters }) => parameters) : [];
    const known = [...paths, ...this.#memberships.keys()];
    for (const selection of [...this.#groups.map((group) => group.selection), ...clipped]) {
      requireMatch(where, selection, known);
    }
  }

  /** Checks a replacement of the options that are given. Nothing changes until the result is called. */
  prepare(where: string, changes: Options, attempt: Attempt = (check) => check()): Commit {
    const commits: Commit[] = [];
    const pending: Pending = new Map();
    const replace = (settings: Map<string, Setting>, name: string, value: unknown, setting: Setting): void => {
      commits.push(setting.prepare(where, value), () => settings.set(name, setting));
      pending.set(settings, { ...pending.get(settings), [name]: value });
    };
    attempt(() => checkOptions(where, changes, [...this.#defaults.keys(), "groups"]));
    for (const [name, setting] of this.#defaults) {
      if (changes[name] !== undefined) attempt(() => replace(this.#defaults, name, changes[name], setting));
    }
    attempt(() => {
      for (const { selection, values } of this.#parseGroups(where, changes.groups)) {
        const { settings } = this.#groupOf(where, selection);
        for (const [name, value] of values) {
          const inherited = (): Setting => this.#make(where, selection, name, this.get(name).given ?? undefined);
          attempt(() => replace(settings, name, value, settings.get(name) ?? inherited()));
        }
      }
    });
    attempt(() => this.#checkAll(where, pending, false));
    return () => {
      for (const commit of commits) commit();
    };
  }

  toJSON(): { readonly [name: string]: Json } {
    const encode = (settings: Map<string, Setting>): Record<string, Json> =>
      Object.fromEntries(Array.from(settings, ([name, setting]) => [name, setting.toJSON()]));
    const groups = this.#groups.map(({ selection, settings }) => ({
      parameters: structuredClone(selection),
      ...encode(settings),
    }));
    return { ...encode(this.#defaults), groups };
  }

  /** Checks what `toJSON` gave. Unlike in `prepare`, every option must be there, and the same groups in order. */
  prepareSaved(where: string, saved: Options, attempt: Attempt): Commit {
    const refuse = (problem: string): void =>
      attempt(() => {
        throw new NodegradError("STATE_MISMATCH", where, problem);
      });
    const revive = (settings: Map<string, Setting>, values: Options): Record<string, unknown> => {
      const revived = { ...values };
      for (const name of this.#defaults.keys()) {
        const setting = settings.get(name) ?? this.get(name);
        if (values[name] === undefined && !settings.has(name)) continue;
        revived[name] = setting.revive(values[name]);
        if (revived[name] === undefined && setting.given !== null) refuse(`${name} is set here, but not in the state.`);
      }
      return revived;
    };
    const groups: unknown[] = Array.isArray(saved.groups) ? saved.groups : [];
    const [own, theirs] = [
      this.#groups.map(({ selection }) => selection),
      groups.map((group) => (isRecord(group) ? group.parameters : null)),
    ].map((selections) => JSON.stringify(selections));
    if (own !== theirs) refuse(`the groups are for ${own} here, but for ${theirs} in the state.`);
    const revived = own === theirs ? this.#groups.map(({ settings }, i) => revive(settings, groups[i] as Options)) : [];
    return this.prepare(where, { ...revive(this.#defaults, saved), groups: revived }, attempt);
  }

  #make(where: string, selection: Selection, name: string, value: unknown): Setting {
    return this.#schema.perParameter[name](where, `${name} for ${formatSelection(selection)}`, value);
  }

  #parseGroups(where: string, groups: unknown = []): { selection: Selection; values: [string, unknown][] }[] {
    if (!Array.isArray(groups)) throw invalidArgument(where, "groups", "an array", groups);
    const seen = new Set<string>();
    return Array.from(groups, (group: Options, index) => {
      checkOptions(where, group, ["parameters", ...Object.keys(this.#schema.perParameter)]);
      const { parameters, ...values } = group;
      const selection = selectionOf(where, `groups[${index}].parameters`, parameters);
      const key = formatSelection(selection);
      if (seen.has(key)) throw new NodegradError("INVALID_ARGUMENT", where, `two groups are for ${key}. Merge them.`);
      seen.add(key);
      return { selection, values: Object.entries(values).filter(([, value]) => value !== undefined) };
    });
  }

  #groupOf(where: string, selection: Selection): Group {
    const key = formatSelection(selection);
    const group = this.#groups.find((known) => formatSelection(known.selection) === key);
    if (group) return group;
    const problem = `there is no group for ${key}. The groups are fixed when the optimizer is made.`;
    throw new NodegradError("STATE_MISMATCH", where, problem);
  }

  #checkAll(where: string, pending: Pending, isInitial: boolean): void {
    const overlaps = [...this.#memberships.values()].filter(({ length }) => length > 1);
    for (const groups of [[], ...this.#groups.map((group) => [group]), ...overlaps]) {
      this.#check(where, groups, pending, isInitial);
    }
  }

  #check(where: string, groups: readonly Group[], pending: Pending, isInitial: boolean): void {
    const options: Record<string, unknown> = {};
    for (const settings of [this.#defaults, ...groups.map((group) => group.settings)]) {
      for (const [name, { given }] of settings) options[name] = given;
      Object.assign(options, pending.get(settings));
    }
    this.#schema.check?.(where, options, isInitial);
  }
}

/** Values that are about to replace those in the defaults, or in a group. */
type Pending = Map<Map<string, Setting>, Options>;
