package steer

// budgetRules are the rules about spend.
var budgetRules = []Rule{
	{
		ID: "budget", Switch: "budget.dayUsd", On: spendsOn, Judge: judgeBudget,
		Summary: "Warns at 80% of a session, day or project budget, and denies further actions once it is spent.",
	},
	{
		ID: "budget-alert", Switch: "budget.sessionAlertUsd", On: spendsOn, Judge: judgeCostAlert,
		Summary: "Says once that a session has cost more than the alert amount.",
	},
}
