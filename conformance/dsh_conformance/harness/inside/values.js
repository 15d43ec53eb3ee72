/** JSON, with errors kept. */
export const encode = (value) =>
  JSON.stringify(value, (_key, item) => (item instanceof Error ? { ...describeError(item), stack: undefined } : item))

export const describeError = (error) => ({ code: error?.code, message: String(error?.message ?? error), stack: error?.stack })

/** Ruins a value in place, as a careless caller might. Frozen parts are safe from that. */
export function scribbleOn(value, seen = new Set()) {
  if (value === null || typeof value !== 'object' || value instanceof AbortSignal || seen.has(value)) return
  seen.add(value)
  for (const [key, item] of Object.entries(value)) {
    if (typeof item === 'string') Reflect.set(value, key, 'scribbled')
    else if (typeof item === 'number') Reflect.set(value, key, 0)
    else scribbleOn(item, seen)
  }
  if (Array.isArray(value)) Reflect.set(value, 'length', 0)
}

/** The service object itself, without the proxy that cordis hands out. */
export const unwrapped = (service) => service?.[Symbol.for('cordis.original')] ?? service

export const load = (ctx, name) => ctx.get('loader').import(`@deepseek-ai/${name}`)
