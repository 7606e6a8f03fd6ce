"""What people read: the class report, feedback pages and grade sheets."""
