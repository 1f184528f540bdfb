// Formgrader has no word for work that was graded and found unreadable.
(function () {
  var render = SubmissionUI.prototype.render;
  SubmissionUI.prototype.render = function () {
    render.call(this);
    if (this.model.get("label")) {
      this.$status.empty().append(
        $("<span class='label label-danger'>").text(this.model.get("label")),
        $("<div class='small'>").text(this.model.get("cause")));
    }
  };
})();
