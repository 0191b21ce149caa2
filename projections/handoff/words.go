package handoff

// The words by which a prompt is read. They decide what a session is told, so a change to them changes the rules' version.

// Lists of words, for listed.
const (
	// fillers make up a prompt that only greets, agrees or urges on.
	fillers = " a again ahead along and carry continue do from go going good great hello here hey hi it keep left next no now" +
		" off ok okay on pick please proceed resume retry sure task thank thanks that the there try up we where with work y yes you "

	// courtesies may stand before the verb of a request.
	courtesies = " alright also and bitte can could d good great hello hey hi i just kindly let lets like need now ok okay please pls" +
		" s shall should so then time to us want we will would yes you "

	// commonWords could stand in a request about any work.
	commonWords = " about agent all an any are at be been before broken build but by change changes check checks code commit complete" +
		" did doing done earlier error errors everything fail failing fails failure failures feature finish fix for get green had handoff" +
		" has have his her how in into is item items its job last lint make me my not of one open or other our out over pass passing" +
		" pending plan previous progress push recent remaining rest run session started step steps still stopped stuff take test tests" +
		" their them these they thing things this those todo todos uncommitted unfinished was were what whatever when working wrap your " +
		"file files function half implement implementation implementing logic module page part partly support written "

	// conjunctions end the object of a verb.
	conjunctions = " after as because before but if making unless until using when while without "

	// namedThings follow "continue" or "resume" where that is the name of a thing.
	namedThings = " button buttons btn command commands dev endpoint event flag function handler is isn does doesn fails" +
		" keyword label link method option page parser screen statement statements token upload "
)

// Lists of phrases, for cutPhrase and holdsPhrase.
const (
	carryOnVerbs = "continue|carry on|keep going|keep working|go on|pick it up|pick this up|pick that up|take it from" +
		"|continuer|continuez|continuons|reprends|reprenez|poursuis|continúa|continua|continuar|sigue|retoma" +
		"|weiter|weitermachen|mach weiter|fortsetzen|fahre fort|ga verder|fortsätt|kontynuuj|devam|продолжай|продолжи|продолжить"

	// finishVerbs also begin new tasks, as in "pick up the port from the environment".
	finishVerbs = "resume|pick up|take over|finish|complete|wrap up|proceed|get back to|go back to"

	// lookingVerbs begin what an agent is told to do before it carries on.
	lookingVerbs = "look|have a look|take a look|read|check|see|review|inspect|examine|study|run git|catch up|get up to speed"

	otherSessions = "last session|previous session|other session|other agent|another agent|previous agent"

	// earlierWork is how a request points back.
	earlierWork = otherSessions + "|handoff|was doing|were doing|was working|were working|started|began|stopped"

	// interruptions explain why there is something to carry on with.
	interruptions = earlierWork + "|quota|ran out|crashed|died|cut off|usage limit|its limit|the limit|rate limited|half done|halfway"

	onFailure = "on error|on errors|on failure|on failures|after error|after errors|after a failure"

	unspacedVerbs = "继续|繼續|接着|続けて|続きを|続きから|계속|이어서"
)
