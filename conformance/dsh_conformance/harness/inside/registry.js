// Which row registered each tool, which registrations threw, and where a tool's errors come from.
import { describeError, load, unwrapped } from './values.js'

export async function watchRegistry(ctx) {
  const rowOfTool = new Map()
  const refusals = []
  const thrown = new Map()
  const wrapped = new WeakSet()

  /** The registry turns an error into text, and drops its stack. */
  function keepErrorsOf(definition) {
    const { execute } = definition
    if (typeof execute !== 'function' || wrapped.has(definition)) return
    wrapped.add(definition)
    Reflect.set(definition, 'execute', async function (args, exec) {
      try {
        return await execute.call(this, args, exec)
      } catch (error) {
        thrown.set(exec?.callId, describeError(error))
        throw error
      }
    })
  }

  function wrap(name) {
    const tools = name === 'tools' && unwrapped(ctx.get(name, false))
    if (!tools || wrapped.has(tools)) return
    wrapped.add(tools)
    const { register } = tools
    tools.register = function (definition) {
      const row = this.ctx.fiber.entry?.options.id
      try {
        const dispose = register.call(this, definition)
        rowOfTool.set(definition.name, row)
        keepErrorsOf(definition)
        return dispose
      } catch (error) {
        refusals.push({ row, tool: definition?.name, ...describeError(error) })
        throw error
      }
    }
  }
  wrap('tools')
  ctx.on('internal/service', wrap, { global: true })

  // `defineTool` throws before the registry is reached. An export cannot be wrapped, but the class of its error can.
  const { JsonSchemaError } = await load(ctx, 'dsh-tools')
  Object.setPrototypeOf(JsonSchemaError, class extends Object.getPrototypeOf(JsonSchemaError) {
    constructor(...args) {
      super(...args)
      if (this.stack.includes('at defineTool')) refusals.push(describeError(this))
    }
  })

  return {
    refusals,
    tools: () => ctx.get('tools')?.schemas().map((schema) => ({ ...schema, row: rowOfTool.get(schema.name) })) ?? [],

    takeThrown(callId) {
      const error = thrown.get(callId)
      thrown.delete(callId)
      return error
    },
  }
}
