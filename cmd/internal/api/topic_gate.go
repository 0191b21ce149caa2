package api

var gateTopic = topic{routes: []handler{PlanGates, RecordGates, Report, UnseenProofs, Lessons, AddLesson, PromoteLesson}}
