package handoff

import (
	"testing"

	"github.com/harness/harness/schema"
)

func TestWhichPromptsNameAGoal(t *testing.T) {
	t.Parallel()
	for prompt, want := range map[string]bool{
		"Continue.": true, "yes, go ahead!": true, "/compact": true, "Pick up where you left off": true,
		"Fix it": false, "/review 12": false, "/etc/hosts": false, "修复购物车": false,
	} {
		if saysNothing(prompt) != want {
			t.Errorf("saysNothing(%q) is %v", prompt, !want)
		}
	}
}

func TestWhichPromptsGoOnWithEarlierWork(t *testing.T) {
	t.Parallel()
	earlier := Slice{
		Provider: schema.Claude,
		Goal:     schema.Quote{Text: "Apply discounts to the cart total"},
		Files:    []File{{Path: "shop/coupon.go"}},
	}
	asking := []string{
		"continue", "Carry on.", "Please keep going", "ok, let's continue with the next step", "continue the discount work",
		"Can you pick up where Claude left off?", "Take over from Claude", "finish the coupons", "Finish the job", "resume",
		"Claude ran out of quota, so continue its work", "Read the handoff and carry on", "Where were we?", "pick it up from there",
		"Resume what the other agent was doing", "continue implementing the rebate", "Mach weiter", "Continúa, por favor", "请继续",
		"Check git status and continue where the last session stopped", "Look at the git diff and continue", "Read AGENTS.md, then continue",
		"The discount code is half written, finish it", "Claude hit its usage limit, please take it from here",
		"Keep working until everything compiles cleanly", "finish the discount logic",
	}
	related := []string{"Fix the failing test", "commit and push", "Apply discounts to the cart total", "Fix the cart"}
	other := []string{
		"Write the changelog", "The Continue button is grey", "Continue button is grey", "Log the error and continue",
		"Make the importer skip bad rows. Continue on error.", "If the build fails, continue with the next package",
		"Pick up the port from the environment", "Resume the download after a reconnect", "Complete the install guide",
		"Make the player resume where the user left off", "Apply taxes to the cart total", "修复购物车",
		"Write the release notes. Keep going until they are complete.",
		"Complete the login page", "Finish the total of the avatars", "Continue the migration of the blog to Astro", "Review the install guide",
	}
	check := func(prompts []string, asks, continues bool) {
		for _, prompt := range prompts {
			if got := earlier.askedFor(ReadIntent(prompt)); got != asks {
				t.Errorf("%q asks for the work: %v", prompt, got)
			}
			if got := earlier.ContinuedBy(prompt); got != continues {
				t.Errorf("%q continues the work: %v", prompt, got)
			}
		}
	}
	check(asking, true, true)
	check(related, false, true)
	check(other, false, false)
}
