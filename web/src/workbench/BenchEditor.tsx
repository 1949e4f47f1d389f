import type { VNode } from "preact";
import { Editor, type Mark } from "../code/Editor";
import { Icon } from "../parts/Icon";
import { Badge } from "../parts/layout";
import { letter } from "../parts/letters";
import {
  type Bench,
  type Change,
  clear,
  edit,
  type Option,
  OPTIONS,
  place,
  removeVariant,
  uses,
  type Variant,
} from "./bench";
import type { Field } from "./draft";
import { FilesEditor } from "./FilesEditor";
import { OptionEditor } from "./OptionEditor";
import type { Uploads } from "./uploads";

const TYPES = [
  "float",
  "double",
  "int",
  "unsigned",
  "int64_t",
  "uint64_t",
  "half",
  "half2",
  "__nv_bfloat16",
  "__nv_bfloat162",
];

/**
 * Moves the keyboard into the part with that label. Call it after the change that adds the part, which Preact draws in
 * an earlier microtask. A timer can fire after the next input, and so take the keyboard from another field.
 */
export function focusSoon(label: string): void {
  queueMicrotask(() =>
    document
      .querySelector<HTMLElement>(
        `[aria-label="${label}"] :is(.cm-content, select, input:not(header *, [hidden]), .drop-zone button)`,
      )
      ?.focus(),
  );
}

interface Props {
  bench: Bench;
  change: Change;
  uploads: Uploads;
  /** The errors in a field of one variant, or of any when `key` is undefined. */
  marks: (key: number | undefined, field: Field) => Mark[];
}

/** The options that `owner` has of its own, or without an owner those that are shared. */
function Options({ bench, change, uploads, marks, owner }: Props & { owner?: Variant }): VNode {
  const draft = owner ?? bench.variants[0];
  const name = owner && letter(bench.variants.indexOf(owner));
  const remove = (option: Option): void =>
    owner
      ? change((old) => clear(old, option, owner.key), `Clearing ${option.name} of ${name}`)
      : change((old) => place(old, option, undefined), `Removing ${option.name}`);
  return (
    <>
      {draft &&
        OPTIONS.filter((option) => bench.open[option.name] === (owner ? "own" : "shared")).map((option) => (
          <OptionEditor
            key={option.name}
            option={option}
            draft={draft}
            owner={name}
            canShare={bench.variants.length > 1}
            marks={(field) => marks(owner?.key, field)}
            onChange={(fields) => change((old) => edit(old, owner?.key, fields))}
            onPlace={(where) => change((old) => place(old, option, where), `Using A’s ${option.name} for all`)}
            onRemove={
              uses(draft, option) || !bench.variants.some((other) => uses(other, option))
                ? () => remove(option)
                : undefined
            }
          >
            {option.fields.includes("files") && (
              <FilesEditor bench={bench} change={change} uploads={uploads} owner={owner} />
            )}
          </OptionEditor>
        ))}
    </>
  );
}

function VariantEditor({ variant, index, ...props }: Props & { variant: Variant; index: number }): VNode {
  const { bench, change, marks } = props;
  const name = letter(index);
  const set = (field: Field, value: string): void => change((old) => edit(old, variant.key, { [field]: value }));
  return (
    <section class="card variant" aria-label={`Variant ${name}`} data-key={variant.key}>
      <header>
        <Badge letter={name} />
        <input
          class="title"
          aria-label={`Title of ${name}`}
          placeholder="Untitled"
          value={variant.title}
          onInput={(event) => set("title", event.currentTarget.value)}
        />
        <input
          class="type mono"
          aria-label={`Type of ${name}`}
          title="The type of each name that nothing declares"
          placeholder="float"
          list="types"
          spellcheck={false}
          autocapitalize="off"
          value={variant.type}
          onInput={(event) => set("type", event.currentTarget.value)}
        />
        {bench.variants.length > 1 && (
          <button
            class="quiet square"
            aria-label={`Remove variant ${name}`}
            onClick={() => change((old) => removeVariant(old, variant.key), `Removing variant ${name}`)}
          >
            <Icon name="close" />
          </button>
        )}
      </header>
      <Editor
        label={`Expression ${name}`}
        hint="An expression, or statements that end in return"
        value={variant.expr}
        marks={marks(variant.key, "expr")}
        onChange={(value) => set("expr", value)}
      />
      <Options {...props} owner={variant} />
    </section>
  );
}

export function BenchEditor(props: Props): VNode {
  const { bench, change } = props;
  const unfold = (option: Option): void => {
    change((old) => place(old, option, "shared"));
    focusSoon(`${option.name} option`);
  };
  return (
    <>
      <div class="columns">
        {bench.variants.map((variant, index) => (
          <VariantEditor key={variant.key} variant={variant} index={index} {...props} />
        ))}
      </div>
      <div class="shared">
        <Options {...props} />
      </div>
      <div class="chips" role="group" aria-label="More options">
        {OPTIONS.filter(({ name }) => !bench.open[name]).map((option) => (
          <button key={option.name} title={option.about} onClick={() => unfold(option)}>
            <Icon name="plus" />
            {option.name}
          </button>
        ))}
      </div>
      <datalist id="types">
        {TYPES.map((type) => (
          <option key={type} value={type} />
        ))}
      </datalist>
    </>
  );
}
