// Calls methods of the services that store sessions, and of the objects that they give, as Python scripts it.
import { setImmediate } from 'node:timers/promises'
import { encode, load, scribbleOn } from './values.js'

const cyclic = {}
cyclic.self = cyclic
const NO_JSON = { bigint: 1n, undefined, infinity: Infinity, function: () => 0, map: new Map(), cycle: cyclic }

export function storageOperations(ctx) {
  const kept = new Map()
  let closers = []

  /** `root.field.field`, where the root is a kept object or a service. */
  function resolve(path) {
    const [root, ...fields] = path.split('.')
    return fields.reduce((object, field) => object[field], kept.get(root) ?? ctx.get(root))
  }

  /** Makes the values that JSON cannot carry. */
  function revive(value) {
    if (value === null || typeof value !== 'object') return value
    if ('$kept' in value) return resolve(value.$kept)
    if ('$noJson' in value) return NO_JSON[value.$noJson]
    if ('$aborted' in value) return AbortSignal.abort()
    for (const key of Object.keys(value)) value[key] = revive(value[key])
    return value
  }

  /** The harness tells the typed errors by their class, not by their name. */
  async function describe(error) {
    const exported = Object.entries(await load(ctx, 'dsh-session-persistence'))
    const [type] = exported.find(([name, Class]) => name.endsWith('Error') && error instanceof Class) ?? []
    return { type, name: String(error?.name ?? 'Error'), message: String(error?.message ?? error), stack: String(error?.stack) }
  }

  async function perform({ target, method, args, keep, closer, scribble }) {
    const revived = revive(args)
    const started = performance.now()
    try {
      const object = resolve(target)
      const pending = object[method === 'asyncDispose' ? Symbol.asyncDispose : method](...revived)
      if (scribble === 'arguments') revived.forEach((argument) => scribbleOn(argument))
      const result = await pending
      const seconds = (performance.now() - started) / 1000
      if (keep) kept.set(keep, result)
      if (closer) closers.push(() => result[closer]())
      const { id, access, header, inheritedEventCount } = result ?? {}
      const value = JSON.parse(encode(keep ? { id, access, header, inheritedEventCount } : result) ?? 'null')
      if (scribble === 'result') scribbleOn(result)
      return { value, seconds }
    } catch (error) {
      return { error: await describe(error) }
    }
  }

  return {
    /** One after the other up to the first error, or all at once. */
    async perform({ calls, together }) {
      if (together) return Promise.all(calls.map(perform))
      const outcomes = []
      for (const call of calls) {
        const outcome = perform(call)
        outcomes.push(await (call.is_awaited ? outcome : setImmediate({})))
        if (outcomes.at(-1).error) break
      }
      return outcomes
    },

    async releaseKept() {
      const closing = closers.reverse()
      closers = []
      for (const close of closing) await Promise.resolve().then(close).catch(() => {})
      kept.clear()
    },

    appendStretched({ id, events, text, length }) {
      const long = ''.padEnd(length, `${text} `)
      for (const { type, data, surfaceOp } of JSON.parse(JSON.stringify(events), (_key, item) => (item === text ? long : item))) {
        ctx.get('sessions').get(id).append(type, data, { surfaceOp })
      }
    },

    /** Node ignores the signal for a write past the limit on file sizes. Removing a listener restores the default. */
    dieAtFileLimit() {
      const listener = () => {}
      process.on('SIGXFSZ', listener).off('SIGXFSZ', listener)
    },
  }
}
