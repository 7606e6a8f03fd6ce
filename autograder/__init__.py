"""Release and grade the course's assignments on nbgrader. `pipeline` lists the steps in order."""
