# The report's line on each agent, each ability and each suite of games.
agents:
  baseline: No memory. It sees only the latest steps.
  retrieval: Stores each step as it is, and searches the steps.
  langmem: The library LangMem. It searches the steps, facts that the model saves, or both.
  linked: Our own memory. It searches the steps' sentences, and follows the names in them.
  summary: One running summary, which the model rewrites.
  memento: Notes that the model writes to itself, in the style of Memento.
  mem0: The library mem0. It searches facts that the model extracts, or else the steps.
  agentscope: AgentScope's agent, with mem0 as its memory.
  memorizz: The library Memorizz, with its own agent.
  graphiti: The library Graphiti. It searches a graph of facts that the model extracts, or else the steps.
  mempalace: The library MemPalace. It stores each step as it is, and searches the steps.
  mcp: A memory behind an MCP server.
  full_history: All steps that fit the model's context. It shows whether a memory is needed at all.
  recent: The latest steps that fit the budget. It shows whether a search beats a longer window.
  shuffled: Steps drawn at random. It shows whether a search beats luck.
  oracle_memory: Is handed exactly the evidence. It shows the most that a memory could give.
  random: Chooses at random.
  walkthrough: Is handed the solution. It shows that the game can be won.
abilities:
  errands:
    fetch: Go to the room where a thing is now.
    unlock: Take the key that now opens a piece of furniture, and go to its room.
    cook: Cut one food and cook another, as the recipe now says.
    put_back: Return a thing to the furniture that it was fetched from.
  house:
    where: Where a thing was seen, once.
    update: Where a thing is now, after several moves.
    earlier: Where a thing was just before some event.
    link: Which room a thing is in, from two steps.
    way: Which way leads from one room to another.
    recipe: What the recipe says to do with a food.
    works: Which key did or did not fit a lock.
    gather: Which things of a kind were seen, in steps far apart.
    unseen: Where a thing is that was never seen. The right answer is to say so.
  house-2:
    where: Where a thing is, whose place was stated once.
    update: Where a thing is now, after several moves.
    correction: Where a thing is, after a mistake was corrected.
    unsaid: Where a thing is, from a sentence that does not name it.
    nickname: Where a thing is, which was moved under its nickname.
    room: Which room a thing is in, from its furniture and where that stands now.
    key: Which key now opens the furniture that a thing is in.
    recipe: What the latest recipe says to do with a food.
    count: How often a thing was repaired in a month.
    date: On which date a lock was last changed.
    unseen: Where a thing is that is in no house. The right answer is to say so.
  cooking:
    missing: Which ingredient of the recipe has not been taken yet.
    room: In which room a food was seen.
    way: Which way leads from one room to another.
    cut: How the recipe says to cut a food.
    cook: How the recipe says to cook a food.
suites:
  recall: Use one fact that was seen long ago.
  interference: Pick one of many similar facts.
  update: Act on a thing's latest state.
  chain: Join facts that were seen apart.
  order: Know what came first, or just before.
  route: Find the way back, or a short cut.
  affordance: Learn which property makes a thing work.
  revisit: Use what an earlier episode showed.
  cooking: Find a recipe and its ingredients, and cook the meal.
  coin_collector: Find a coin in a maze.
  treasure_hunter: Find a named object in a maze.
