// What the loader has mounted, and changes to it.
import { inspect } from 'node:util'
import { setFlagsFromString } from 'node:v8'
import { clipped } from './logs.js'
import { describeError, load, unwrapped } from './values.js'

const WARN = 2
const FAILED = 3
const KEPT_WARNINGS = 200

export function loaderOperations(ctx, { tools, refusals }) {
  const loader = ctx.get('loader')
  const entries = () => [...loader.entries()]
  const entryOf = (id) => entries().find((entry) => entry.options.id === id)
  const settled = () => loader.await().catch(() => {})
  const ready = new Promise((resolve) => ctx.get('appReady').onReady(resolve))

  const warnings = []
  ctx.logger.exporter({
    levels: { default: WARN },
    export: ({ type, args }) => {
      const text = args.map((part) => (typeof part === 'object' && !(part instanceof Error) ? inspect(part) : String(part)))
      if (type !== 'info' && warnings.length < KEPT_WARNINGS) warnings.push(clipped(text.join(' ')))
    },
  })

  // Node does not list timers that were unref'd, so repeating ones are noted as they start.
  const intervals = []
  const { setInterval } = globalThis
  globalThis.setInterval = (...args) => intervals[intervals.push(setInterval(...args)) - 1]

  /** A row's fibers are its own, and those that it starts with `ctx.inject` or `ctx.plugin`. */
  async function describeRow(entry, everyFiber) {
    const { options, fiber, disabled } = entry
    const fibers = everyFiber.filter((each) => each.entry === entry)
    const injects = fibers.flatMap((each) => Object.keys(each.inject))
    const missing = fibers.flatMap((each) => Object.keys(each.inject).filter((service) => each.ctx.get(service) === undefined))
    const error = fiber?.state === FAILED ? await fiber.await().then(() => undefined, describeError) : undefined
    return { id: options.id, name: options.name, config: options.config, disabled, state: fiber?.state, injects, missing, error: error?.message }
  }

  function describeRows() {
    const everyFiber = [...ctx.registry.values()].flatMap((runtime) => [...runtime.fibers])
    return Promise.all(entries().map((entry) => describeRow(entry, everyFiber)))
  }

  const providerOf = (service) => ctx.reflect._getImpl(service)?.fiber.entry?.options.id

  return {
    /** A flag makes V8 drop the compiled code that Node comes with, so none is set during the boot. */
    async ready({ v8Flags }) {
      await ready
      v8Flags[process.versions.v8.split('.', 2).join('.')]?.forEach(setFlagsFromString)
    },

    tools,

    state: async () => ({
      rows: await describeRows(),
      tools: tools(),
      providers: { sessionQuery: providerOf('sessionQuery'), sessionPersistence: providerOf('sessionPersistence') },
      openAt: unwrapped(ctx.get('sessionQuery'))?.config?.openAt,
      refusals,
      warnings,
    }),

    evaluatedConfig: async ({ id }) => (await load(ctx, 'cordis-plugin-loader')).interpolate(entryOf(id).ctx, entryOf(id).options.config),

    /** Stops the rows, then starts those that are not to stay disabled, each with the config given for it. */
    async setRows({ rows }) {
      const errors = []
      const update = async (id, options) => {
        await entryOf(id).update(options).catch((error) => errors.push(error.message))
        await settled()
      }
      for (const { id } of rows) await update(id, { disabled: true })
      for (const { id, disabled, config } of rows) if (!disabled) await update(id, { disabled: null, config })
      return errors
    },

    running: () => [...process.getActiveResourcesInfo(), ...intervals.filter((timer) => !timer._destroyed).map(() => 'Interval')],

    peakKibibytes: () => process.resourceUsage().maxRSS,

    /** Once Python has read the mark from a stream, it has read all that came before. */
    markStreams({ mark }) {
      process.stdout.write(mark)
      process.stderr.write(mark)
    },
  }
}
